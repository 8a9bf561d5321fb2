// The parts of a page that follow the URL and the server: elements marked `data-live`.
//
// Each is fetched from its `data-source`, or else from the page's own address, and again after
// `data-refresh` seconds for as long as the server renders it with that attribute.

import { Problem, RETRY_SECONDS, request, showTrouble } from "./api.js";
import { chartColumns } from "./chart.js";
import { morph } from "./morph.js";

class Region {
  #timer;
  #pending;
  #failed = false;
  #moved = false;

  constructor(element) {
    this.element = element;
  }

  wait(seconds = this.element.dataset.refresh) {
    if (!seconds) return;
    this.#timer = setTimeout(() => (document.hidden ? this.wait(seconds) : this.load()), 1000 * seconds);
  }

  stop() {
    clearTimeout(this.#timer);
    this.#pending?.abort();
  }

  async load(moved = false) {
    this.stop();
    this.#pending = new AbortController();
    this.#moved ||= moved;
    if (moved) this.element.ariaBusy = "true";
    try {
      const fresh = await this.#fetch(this.#pending.signal);
      morph(this.element, fresh.getElementById(this.element.id), this.#moved);
      if (fresh.title) document.title = fresh.title;
      if (this.#failed) showTrouble("", "refresh");
      this.#failed = this.#moved = false;
      this.wait();
    } catch (error) {
      if (error.name !== "AbortError") this.#fail(error);
    }
  }

  async #fetch(signal) {
    const url = (this.element.dataset.source ?? location.pathname) + location.search;
    const headers = { "X-Chart-Columns": chartColumns() };
    const response = await request(url, { signal, headers });
    return new DOMParser().parseFromString(await response.text(), "text/html");
  }

  #fail(error) {
    // The page's subject was deleted elsewhere, and the server's own page says so.
    if (error.status === 404 && !this.element.dataset.source) return location.reload();
    const passing = !(error instanceof Problem) || !error.status || error.status >= 500;
    this.#failed = true;
    this.element.ariaBusy = null;
    showTrouble(passing ? `${error.message} Trying again…` : error.message, "refresh");
    if (passing) this.wait(RETRY_SECONDS);
  }
}

const regions = [...document.querySelectorAll("[data-live]")].map((element) => new Region(element));

export const refresh = (moved = false) => Promise.all(regions.map((region) => region.load(moved)));

// Stops asking, such as for a sweep that is being deleted. Returns what starts it again.
export function pause() {
  for (const region of regions) region.stop();
  return () => regions.forEach((region) => region.wait());
}

export function go(url, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  return follow();
}

function follow() {
  for (const { element } of regions) delete element.dataset.options; // those of the view before
  return refresh(true);
}

// The page's address with every option that it shows, so that a change moves none of the others.
export function wholeAddress() {
  const url = new URL(location);
  const shown = document.querySelector("[data-options]")?.dataset.options;
  for (const [name, value] of new URLSearchParams(shown)) url.searchParams.set(name, value);
  return url;
}

// Goes to the start of this view, with `change` made to its query.
export function changeQuery(change, replace = false) {
  const url = wholeAddress();
  for (const position of ["page", "cursor", "zoom"]) url.searchParams.delete(position);
  change(url.searchParams);
  if (url.href !== location.href) go(url, replace);
}

let columns = chartColumns();
for (const region of regions) {
  const drawnTooWide = columns < 3 && region.element.querySelector("plotly-chart");
  if (region.element.dataset.source || drawnTooWide) region.load();
  else region.wait();
}
addEventListener("popstate", () => {
  // A field that is being typed in is never overwritten, but going back should restore it.
  if (document.activeElement.matches("[type=search]")) document.activeElement.blur();
  follow();
});
addEventListener("resize", () => {
  if (columns !== (columns = chartColumns())) refresh();
});
