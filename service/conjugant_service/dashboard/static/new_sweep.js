// The form for a new sweep: its live count, its errors, and its spec in the URL.

import { TYPING_PAUSE, act, request, showErrors, showTrouble, startSweep } from "./api.js";

const LONGEST_URL = 8000; // servers and proxies refuse longer ones
const form = document.getElementById("new-sweep");
const show = (id, text) => (document.getElementById(id).textContent = text);
let latest = 0;
let typing;

function address(preview, mode) {
  return `/new?${new URLSearchParams({ spec: preview.line, ...(mode && { text: true }) })}`;
}

async function preview() {
  clearTimeout(typing);
  const turn = ++latest;
  const body = new URLSearchParams(new FormData(form));
  const answer = await (await request("/new/preview", { method: "POST", body })).json();
  if (turn !== latest) return answer;
  const mistakes = Object.keys(answer.errors).length;
  showTrouble("");
  answer.firstError = showErrors(form, answer.errors);
  show("count", mistakes ? `${mistakes} ${mistakes > 1 ? "things" : "thing"} to mend` : answer.count);
  show("detail", mistakes ? `See ${Object.keys(answer.errors).map((f) => f || "below").join(", ")}.` : answer.detail);
  show("yaml", answer.yaml);
  const url = address(answer, body.has("spec"));
  if (!mistakes && url.length <= LONGEST_URL) history.replaceState(null, "", url);
  return answer;
}

const count = () => preview().catch((error) => showTrouble(error.message));

function pointOut(answer) {
  answer.firstError?.parentElement.querySelector("input, textarea")?.focus();
  answer.firstError?.scrollIntoView({ block: "center" });
}

form.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(count, TYPING_PAUSE);
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  act(form.querySelector("aside button"), async () => {
    const answer = await preview();
    if (answer.count) await startSweep(answer.line);
    else pointOut(answer);
  });
});

// Switching between the form and the text takes the spec along, so nothing typed is lost.
for (const link of document.querySelectorAll("[data-mode]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    act(link, async () => {
      const answer = await preview();
      const url = address(answer, link.dataset.mode);
      if (!answer.count) pointOut(answer);
      else if (url.length > LONGEST_URL) showTrouble("This spec is too long to take along; start it here.");
      else location.assign(url);
    });
  });
}

count();
