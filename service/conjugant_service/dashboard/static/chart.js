// <plotly-chart data-figure="…"> draws what the server's figure code made.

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

class Chart extends HTMLElement {
  static observedAttributes = ["data-figure"];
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
    // Zoom outlasts newer results, but not a change of view.
    figure.layout.uirevision += location.search;
    figure.layout.font.family = getComputedStyle(this).fontFamily;
    figure.config.modeBarButtonsToRemove = ["select2d", "lasso2d", "autoScale2d", "toImage"];
    // On a touch screen, a drag scrolls the page.
    if (matchMedia("(pointer: coarse)").matches) figure.layout.dragmode = false;
    this.#plot.style.height = `${figure.layout.height}px`;
    try {
      const Plotly = await loadPlotly();
      if (this.isConnected) await Plotly.react(this.#plot, figure);
    } catch (error) {
      this.#plot.textContent = error.message;
      throw error;
    }
  }
}

customElements.define("plotly-chart", Chart);
// Where charts are on their way, the script is parsed while the server reads the runs.
if (document.querySelector("[data-source]")) loadPlotly();
