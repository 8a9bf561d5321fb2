// Uploading a table, with a preview first. Only the options changed here are sent: the server
// knows the others of a data set that is replaced, and renders the form with all that are in force.

import { Problem, act, request, showErrors, showTrouble } from "./api.js";
import { go } from "./live.js";
import { morph } from "./morph.js";

const USES = ["numeric", "categorical", "keep", "ignore"];
const field = (id) => document.getElementById(id);
const chosenFile = () => field("file").files[0];

const changes = new Map(); // option → values; none sets it back to automatic
let lastFileName = null;
let suggestedName = "";
let isPending = false; // whether the page shows anything that is not stored
let edits = 0;
let isPreviewing = false;

// A data set's name starts with a letter, and has no spaces.
function nameFor(file) {
  const stem = file.name.normalize().replace(/(\.[^.]*)?\.(gz|bz2|xz)$|\.[^.]*$/, "");
  const name = stem.replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, "_");
  return [...(/^\p{L}/u.test(name) ? name : `data_${name}`)].slice(0, 100).join("");
}

function query() {
  const pairs = [...changes].flatMap(([option, values]) =>
    values.length ? values.map((value) => [option, value]) : [["forget", option]],
  );
  return new URLSearchParams([["name", field("name").value.trim()], ...pairs]).toString();
}

function takeUses() {
  const selects = [...document.querySelectorAll("select[data-column]")];
  for (const use of selects.length ? USES : []) {
    changes.set(use, selects.filter((each) => each.value.includes(use)).map((each) => each.dataset.column));
  }
}

function takeFile(file) {
  if (!field("upload").dataset.replaces) {
    if (["", suggestedName].includes(field("name").value)) field("name").value = nameFor(file);
    suggestedName = nameFor(file);
    // Choices belong to their file, which may be mended and chosen again.
    if (lastFileName && lastFileName !== file.name) changes.clear();
  }
  if (lastFileName) changes.delete("encoding"); // another saving of it may well have another
  lastFileName = file.name;
}

async function send(path) {
  const file = chosenFile();
  try {
    return await request(`${path}?${query()}`, { method: "POST", body: file });
  } catch (error) {
    // A browser reads no file that has changed since it was chosen, and blames the network.
    const isReadable = () => file.slice(0, 1).arrayBuffer().then(() => true, () => false);
    if (error.status || (await isReadable())) throw error;
    field("file").value = "";
    throw new Problem(`“${file.name}” has changed or moved; choose it again. Your choices stay.`, 409, "file");
  }
}

function showProblem(error) {
  if (!(error instanceof Problem)) throw error;
  showErrors(field("upload"), { [error.field ?? ""]: error.message });
}

function showPreview(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("reading");
  const { refusal, field: at } = fresh.dataset;
  morph(field("reading"), fresh, true);
  showErrors(field("upload"), refusal ? { [at]: refusal } : {});
  const before = query();
  if (changes.has("ignore")) takeUses(); // without the columns that this file lacks
  if (query() !== before) edits++;
}

// One request at a time, since each sends the whole file. Only the latest answer is shown.
async function preview() {
  if (isPreviewing) return;
  isPreviewing = true;
  for (let seen; seen !== edits && isPending && chosenFile(); ) {
    seen = edits;
    field("reading").ariaBusy = "true";
    try {
      const html = await (await send("/datasets/preview")).text();
      if (seen === edits) showPreview(html);
    } catch (error) {
      if (seen === edits) showProblem(error);
    }
  }
  field("reading").ariaBusy = null;
  isPreviewing = false;
}

document.addEventListener("change", ({ target }) => {
  if (target.id === "file" && chosenFile()) takeFile(chosenFile());
  else if (target.dataset.column) takeUses();
  else if (target.name) changes.set(target.name, target.value.split("\n").filter(Boolean));
  else if (target.id !== "name" || !isPending) return;
  isPending = true;
  edits++;
  preview();
});

async function isTaken(name) {
  for (let cursor = ""; cursor !== null; ) {
    const page = await (await request(`/api/v1/datasets?${new URLSearchParams(cursor && { cursor })}`)).json();
    if (page.items.some((each) => each.name === name)) return true;
    cursor = page.next;
  }
  return false;
}

// Returns the name under which it was stored, if it was.
async function upload() {
  const name = field("name").value.trim();
  const asks = name !== field("upload").dataset.replaces && (await isTaken(name));
  if (asks && !confirm(`Replace the data set “${name}”?`)) return null;
  try {
    await send("/api/v1/datasets");
  } catch (error) {
    showProblem(error);
    return null;
  }
  changes.clear();
  isPending = false;
  edits++;
  return name;
}

document.addEventListener("submit", (event) => {
  if (event.target !== field("upload")) return;
  event.preventDefault();
  act(field("store"), async () => {
    const name = await upload();
    if (!name) return;
    // The page changes in place, so that the chosen file stays at hand for a correction.
    await go(`/datasets/${encodeURIComponent(name)}`);
    scrollTo(0, 0);
  });
});

// A sweep trains on what is stored, so choices on the page are applied first.
document.addEventListener("click", (event) => {
  if (event.target.id !== "start" || !isPending) return;
  event.preventDefault();
  if (!chosenFile()) {
    showTrouble("Your changes are not applied yet. Choose the file, or reload the page to drop them.");
    return field("file").focus();
  }
  act(field("store"), async () => {
    const dataset = await upload();
    if (dataset) location.assign(`/new?${new URLSearchParams({ dataset })}`);
  });
});

// Another page of the history has no part in this one's file and choices.
addEventListener("popstate", () => location.reload());
