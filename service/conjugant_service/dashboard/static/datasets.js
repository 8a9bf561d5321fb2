// Uploading a table, and reading it again with other options. The options are the URL's query.

import { Problem, act, request, showErrors } from "./api.js";
import { go, refresh } from "./live.js";

const ROLES = ["target", "numeric", "categorical", "keep", "ignore"];
const form = () => document.getElementById("upload");
const field = (id) => document.getElementById(id);

// A data set's name starts with a letter, and has no spaces.
function nameFor(file) {
  const stem = file.name.replace(/\.[^.]*$/, "").replace(/[^\p{L}\p{N}_.-]+/gu, "_");
  return (/^\p{L}/u.test(stem) ? stem : `data_${stem}`).slice(0, 100);
}

function setOption(query, input) {
  const values = "list" in input.dataset ? input.value.split(",").map((v) => v.trim()) : [input.value];
  query.delete(input.name);
  for (const value of values.filter(Boolean)) query.append(input.name, value);
}

function setRole(query, select) {
  for (const role of ROLES) query.delete(role, select.dataset.column);
  if (select.value === "target") query.delete("target");
  if (select.value) query.append(select.value, select.dataset.column);
}

document.addEventListener("change", ({ target }) => {
  if (target.id === "file") {
    if (target.files.length && !form().dataset.replaces) field("name").value = nameFor(target.files[0]);
  } else if (target.dataset.column || target.name) {
    const url = new URL(location);
    (target.name ? setOption : setRole)(url.searchParams, target);
    history.replaceState(null, "", url);
    // There is one class column, so choosing it changes other fields too.
    if (target.value === "target") refresh(true);
  }
});

async function mayTake(name) {
  if (name === form().dataset.replaces) return true;
  const { items } = await (await request("/api/v1/datasets")).json();
  return !items.some((each) => each.name === name) || confirm(`Replace the data set “${name}”?`);
}

async function upload() {
  const name = field("name").value.trim();
  if (!(await mayTake(name))) return;
  const options = new URLSearchParams(location.search);
  options.delete("page");
  const url = `/api/v1/datasets?${new URLSearchParams([["name", name], ...options])}`;
  try {
    await request(url, { method: "POST", body: field("file").files[0] });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    showErrors(form(), { [error.field ?? ""]: error.message });
    return;
  }
  // The page changes in place, so that the chosen file stays at hand for a correction.
  await go(`/datasets/${encodeURIComponent(name)}?${options}`);
  scrollTo(0, 0);
}

document.addEventListener("submit", (event) => {
  if (event.target !== form()) return;
  event.preventDefault();
  act(form().querySelector("button"), upload);
});
