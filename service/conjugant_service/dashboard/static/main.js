// What links, filters and buttons do, by their `data-` attributes.

import { TYPING_PAUSE, act, insist, request, startSweep } from "./api.js";
import { changeQuery, go, pause, refresh, wholeAddress } from "./live.js";

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

on("click", "a[data-view]", async (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const paged = link.closest(".pages")?.parentElement;
  await go(link.href);
  paged?.scrollIntoView({ block: "start" });
});

function setAll(query, name, values) {
  query.delete(name);
  for (const value of values) query.append(name, value);
}

on("frame", "plotly-chart", (_, { detail }) => {
  const url = wholeAddress();
  for (const [name, values] of Object.entries(detail)) setAll(url.searchParams, name, values);
  go(url, true);
});
// The file shows the chart as it is now, even before the server has answered the last change.
on("click", "a[data-save]", (link) => (link.search = location.search));

// A field of a `data-state` form is the query parameter of its name.
function store(field, replace = false) {
  const values = new FormData(field.form).getAll(field.name).filter(Boolean);
  changeQuery((query) => setAll(query, field.name, values), replace);
}

let typing;
on("change", "form[data-state] [name]:not([type=search])", (field) => store(field));
on("submit", "form[data-state]", (_, event) => event.preventDefault());
on("input", "form[data-state] [type=search]", (field) => {
  clearTimeout(typing);
  typing = setTimeout(() => store(field, true), TYPING_PAUSE);
});

function addFilter(group) {
  const [field, test, value] = group.querySelectorAll("select, input");
  if (!value.value) return value.focus();
  changeQuery((query) => query.set(field.value + test.value, value.value.trim()));
  value.value = "";
  closeMenu(group.closest("details"));
}

on("click", "[data-new-filter] button", (button) => addFilter(button.parentElement));
on("keydown", "[data-new-filter] input", (input, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  addFilter(input.closest("[data-new-filter]"));
});

function closeMenu(menu) {
  menu.open = false;
  menu.querySelector("summary").focus();
}

on("keydown", ".picker[open]", (menu, event) => event.key === "Escape" && closeMenu(menu));
for (const type of ["click", "keyup"]) {
  document.addEventListener(type, (event) => {
    for (const menu of document.querySelectorAll(".picker[open]")) menu.open = menu.contains(event.target);
  });
}

// After a double click's first half, another button may stand where its second half lands.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest(".actions")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

on("click", "[data-start]", (button) => act(button, () => startSweep(button, button.dataset.start)));
on("click", "[data-post]", (button) =>
  act(button, async () => {
    await insist(button, button.dataset.post);
    await refresh();
  }),
);
on("click", "[data-delete]", (button) =>
  act(button, async () => {
    if (!confirm(button.dataset.confirm)) return;
    const resume = pause();
    await request(button.dataset.delete, { method: "DELETE" }).catch((error) => {
      resume();
      throw error;
    });
    location.replace(button.dataset.then);
  }),
);
