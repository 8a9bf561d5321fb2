// <plotly-chart data-figure="…"> draws what the server's figure code made.
//
// With `data-hidden`, the names of hidden lines, the URL holds the chart's framing: it reports each
// change in a "frame" event, and the server draws the zoom.

let plotly;

function loadPlotly() {
  plotly ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL("plotly.min.js", import.meta.url);
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => reject(new Error("The chart's script did not load; reload the page."));
    document.head.append(script);
  });
  return plotly;
}

export const chartColumns = () => (innerWidth < 640 ? 1 : innerWidth < 960 ? 2 : 3);

const plainText = (label) => new DOMParser().parseFromString(label, "text/html").body.textContent;
const axisKeys = (layout) => Object.keys(layout).filter((key) => /^[xy]axis\d*$/.test(key));

// As the URL has it: the axis, or the one that it follows, and its two ends.
function zoomText(key, { matches, type, range }) {
  const ends = range.map((end) => Number((type === "log" ? 10 ** end : end).toPrecision(7)));
  return [matches ?? key.replace("axis", ""), ...ends].join();
}

class Chart extends HTMLElement {
  static observedAttributes = ["data-figure", "data-hidden"];
  #plot = document.createElement("div");
  #held = false;
  #stale = false;

  connectedCallback() {
    if (this.#plot.parentNode) return;
    this.append(this.#plot);
    // A redraw in the middle of a drag would drop the reader's zoom box.
    this.addEventListener("pointerdown", () => {
      this.#held = true;
      const done = new AbortController();
      const release = () => {
        done.abort();
        this.#held = false;
        if (this.#stale) setTimeout(() => this.#draw(), 100);
      };
      for (const end of ["pointerup", "pointercancel"]) addEventListener(end, release, done);
    });
    this.#draw();
  }

  disconnectedCallback() {
    queueMicrotask(() => this.isConnected || window.Plotly?.purge(this.#plot));
  }

  attributeChangedCallback() {
    if (this.#plot.parentNode) this.#draw();
  }

  async #draw() {
    if ((this.#stale = this.#held)) return;
    const figure = JSON.parse(this.dataset.figure);
    // What the reader did outlasts newer results, but not a change of address.
    figure.layout.uirevision += location.search;
    figure.layout.font.family = getComputedStyle(this).fontFamily;
    figure.config.showTips = false;
    figure.config.modeBarButtonsToRemove = ["select2d", "lasso2d", "autoScale2d", "toImage"];
    // On a touch screen, a drag scrolls the page.
    if (matchMedia("(pointer: coarse)").matches) figure.layout.dragmode = false;
    if (this.dataset.hidden) this.#frame(figure);
    this.#plot.style.height = `${figure.layout.height}px`;
    try {
      const Plotly = await loadPlotly();
      if (!this.isConnected) return;
      const isNew = !this.#plot.on;
      const drawing = Plotly.react(this.#plot, figure);
      if (isNew && this.dataset.hidden) this.#report();
      await drawing;
    } catch (error) {
      this.#plot.textContent = error.message;
      throw error;
    }
  }

  #frame({ data, layout, config }) {
    const hidden = JSON.parse(this.dataset.hidden);
    for (const trace of hidden.length ? data : []) {
      if (hidden.includes(plainText(trace.name))) trace.visible = "legendonly";
    }
    // An axis of names is narrowed by a filter; a file could not follow its zoom.
    for (const key of axisKeys(layout)) layout[key].fixedrange = layout[key].showgrid === false;
    config.doubleClick = false;
    config.modeBarButtonsToRemove.push("resetScale2d");
  }

  #report() {
    const plot = this.#plot;
    const tell = (detail) => this.dispatchEvent(new CustomEvent("frame", { detail, bubbles: true }));
    plot.on("plotly_doubleclick", () => tell({ zoom: [] }));
    plot.on("plotly_restyle", () => {
      const hidden = plot.data.filter((trace) => trace.visible === "legendonly");
      tell({ hide: [...new Set(hidden.map((trace) => plainText(trace.name)))] });
    });
    plot.on("plotly_relayout", (changes) => {
      const moved = axisKeys(plot.layout).filter((key) => `${key}.range[0]` in changes);
      if (!moved.length) return;
      const before = new URLSearchParams(location.search).getAll("zoom");
      const zooms = [...before, ...moved.map((key) => zoomText(key, plot.layout[key]))];
      tell({ zoom: [...new Map(zooms.map((text) => [text.split(",")[0], text])).values()] });
    });
  }
}

customElements.define("plotly-chart", Chart);
// Where charts are on their way, the script is parsed while the server reads the runs.
if (document.querySelector("[data-source]")) loadPlotly();
