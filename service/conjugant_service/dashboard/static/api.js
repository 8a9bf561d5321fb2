// Requests to the server, and telling the reader when one fails.

export const TYPING_PAUSE = 200; // ms of quiet before typing makes a request
export const RETRY_SECONDS = 3;

export class Problem extends Error {
  constructor(message, status = 0, field = null) {
    super(message);
    Object.assign(this, { status, field });
  }

  // No answer, or a proxy's or the server's word that it is away.
  get mayPass() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

export async function request(url, options = {}) {
  let response;
  try {
    response = await fetch(url, options);
  } catch (error) {
    throw error.name === "AbortError" ? error : new Problem("The server does not answer.");
  }
  if (response.ok) return response;
  if (response.status === 401) {
    location.assign(`/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`);
  }
  const problem = await response.json().catch(() => ({}));
  throw new Problem(problem.detail ?? `The server answered ${response.status}.`, response.status, problem.field);
}

// What became of the reader's own action matters more than how the page's refreshes fare.
const troubles = { action: "", refresh: "" };

export function showTrouble(message, source = "action") {
  troubles[source] = message;
  const notice = document.getElementById("trouble");
  notice.textContent = troubles.action || troubles.refresh;
  notice.hidden = !notice.textContent;
}

// Runs what a button does, and ignores further presses meanwhile. The button keeps the focus.
export async function act(button, action) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  showTrouble("");
  try {
    await action();
  } catch (error) {
    if (error instanceof Problem) showTrouble(error.message);
    else if (error.name !== "AbortError") throw error;
  } finally {
    button.ariaDisabled = null;
  }
}

let insisting;

// Sends a POST that is safe to repeat until the server answers, or a later one takes its place.
export async function insist(button, url, options = {}) {
  insisting?.abort();
  const { signal } = (insisting = new AbortController());
  const name = button.textContent.trim();
  for (;;) {
    try {
      const response = await request(url, { method: "POST", signal, ...options });
      showTrouble("");
      return response;
    } catch (error) {
      if (!error.mayPass) throw error;
      showTrouble(`${error.message} Trying “${name}” again for as long as this page is open…`);
    }
    await new Promise((resolve) => setTimeout(resolve, 1000 * RETRY_SECONDS));
  }
}

// `crypto.randomUUID` is missing from pages that a lab serves over plain HTTP.
export const randomKey = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");

export async function startSweep(button, spec, type = "application/json") {
  // Until a reply arrives, the same spec goes with the same key, even after a reload.
  const unanswered = JSON.parse(sessionStorage.getItem("starting"));
  const key = unanswered?.spec === spec ? unanswered.key : randomKey();
  sessionStorage.setItem("starting", JSON.stringify({ spec, key }));
  const headers = { "Content-Type": type, "Idempotency-Key": key };
  const { id } = await (await insist(button, "/api/v1/sweeps", { headers, body: spec })).json();
  sessionStorage.removeItem("starting");
  location.assign(`/sweeps/${id}`);
  // The button stays busy until the page is gone, so that a second press starts no twin.
  await new Promise((resolve) => addEventListener("pagehide", resolve, { once: true }));
}

// Puts each message beside its field, or else in the form's own place. Returns the first shown.
export function showErrors(form, errors) {
  const places = new Map([...form.querySelectorAll("[data-error]")].map((p) => [p.dataset.error, p]));
  for (const place of places.values()) place.textContent = "";
  for (const [field, message] of Object.entries(errors)) {
    const place = places.get(field) ?? places.get("");
    place.textContent = message;
    for (let fold = place.closest("details"); fold; fold = fold.parentElement.closest("details")) {
      fold.open = true;
    }
  }
  for (const input of form.querySelectorAll("input, textarea")) {
    input.ariaInvalid = (input.name || input.id) in errors ? "true" : null;
  }
  return [...places.values()].find((place) => place.textContent);
}
