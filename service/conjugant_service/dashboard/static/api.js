// Requests to the server, and telling the reader when one fails.

export const TYPING_PAUSE = 200; // ms of quiet before typing makes a request

export class Problem extends Error {
  constructor(message, status = 0, field = null) {
    super(message);
    Object.assign(this, { status, field });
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

export function showTrouble(message) {
  const notice = document.getElementById("trouble");
  notice.textContent = message;
  notice.hidden = !message;
}

// Runs what a button does, and ignores further presses meanwhile. The button keeps the focus.
export async function act(button, action) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  showTrouble("");
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    showTrouble(error.message);
  } finally {
    button.ariaDisabled = null;
  }
}

export async function startSweep(spec) {
  const headers = { "Content-Type": "application/yaml" };
  const response = await request("/api/v1/sweeps", { method: "POST", headers, body: spec });
  location.assign(`/sweeps/${(await response.json()).id}`);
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
