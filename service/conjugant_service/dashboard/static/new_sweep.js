// The form for a new sweep: its live count, its errors, its draft, and its spec in the URL.

import { TYPING_PAUSE, act, randomKey, request, showErrors, showTrouble, startSweep } from "./api.js";

const LONGEST_URL = 8000; // servers and proxies refuse longer ones
const form = document.getElementById("new-sweep");
const start = document.getElementById("start");
const show = (id, text) => (document.getElementById(id).textContent = text);
const typed = () => new URLSearchParams(new FormData(form));
let latest = 0;
let typing;

// What is typed, mistakes and all, stays with this entry of the history for Reload and Back.
const draft = history.state?.draft ?? `draft ${randomKey()}`;
history.replaceState({ draft }, "");

function restore(values) {
  for (const field of form.querySelectorAll("[name]")) {
    if (field.type === "checkbox") field.checked = values.has(field.name, field.value);
    else field.value = values.get(field.name) ?? "";
  }
}

function address(spec, asText) {
  return `/new?${new URLSearchParams({ spec, ...(asText && { text: true }) })}`;
}

async function preview() {
  clearTimeout(typing);
  const turn = ++latest;
  const body = typed();
  const answer = await (await request("/new/preview", { method: "POST", body })).json();
  if (turn !== latest) return answer;
  const mistakes = Object.keys(answer.errors).length;
  showTrouble("", "refresh");
  answer.firstError = showErrors(form, answer.errors);
  show("count", mistakes ? `${mistakes} ${mistakes > 1 ? "things" : "thing"} to mend` : answer.count);
  show("detail", mistakes ? `See ${Object.keys(answer.errors).map((f) => f || "below").join(", ")}.` : answer.detail);
  show("yaml", body.has("spec") ? "" : answer.text);
  const url = address(answer.text, body.has("spec"));
  if ((!mistakes || body.has("spec")) && url.length <= LONGEST_URL) history.replaceState({ draft }, "", url);
  return answer;
}

const count = () => preview().catch((error) => showTrouble(error.message, "refresh"));

function pointOut(answer) {
  answer.firstError?.parentElement.querySelector("input, textarea")?.focus();
  answer.firstError?.scrollIntoView({ block: "center" });
}

form.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(count, TYPING_PAUSE);
  sessionStorage.setItem(draft, typed());
});

start.addEventListener("click", () =>
  act(start, async () => {
    const answer = await preview();
    if (answer.count) await startSweep(start, answer.body, answer.media_type);
    else pointOut(answer);
  }),
);

// Switching between the form and the text takes the spec along, so nothing typed is lost.
for (const link of document.querySelectorAll("[data-mode]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    act(link, async () => {
      const answer = await preview();
      const url = address(answer.text, link.dataset.mode);
      if (!answer.count) pointOut(answer);
      else if (url.length > LONGEST_URL) showTrouble("This spec is too long to take along; start it here.");
      else location.assign(url);
    });
  });
}

const saved = sessionStorage.getItem(draft);
if (saved !== null) restore(new URLSearchParams(saved));
count();
