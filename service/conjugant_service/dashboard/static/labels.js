// Editing a sweep's name, note and tags.

import { Problem, act, request, showErrors } from "./api.js";
import { refresh } from "./live.js";

const dialog = document.getElementById("labels");
const form = dialog.querySelector("form");
const fields = [...form.querySelectorAll("[name]")];

// It opens with what is stored now, which someone else may have edited since the page was loaded.
async function open() {
  const sweep = await (await request(form.dataset.sweep)).json();
  for (const field of fields) field.defaultValue = [sweep[field.name]].flat().join(", ");
  form.reset();
  showErrors(form, {});
  dialog.showModal();
}

async function save() {
  const changed = fields.filter((field) => field.value !== field.defaultValue);
  const labels = changed.map(({ name, value }) => [name, name === "tags" ? [value] : value]);
  const headers = { "Content-Type": "application/json" };
  try {
    const body = JSON.stringify(Object.fromEntries(labels));
    await request(form.dataset.sweep, { method: "PATCH", headers, body });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return showErrors(form, { [error.field ?? ""]: error.message });
  }
  dialog.close();
  await refresh();
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("#edit")) act(target, open);
  if (target.matches("[data-close]")) dialog.close();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  act(form.querySelector(".primary"), save);
});
