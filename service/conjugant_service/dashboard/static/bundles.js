// Importing a bundle, and telling what became of it.

import { Problem, act, request } from "./api.js";
import { refresh } from "./live.js";

const MOST_SHOWN = 20;
const POLL_MILLISECONDS = 500;
const form = document.getElementById("import");
const told = document.getElementById("imported");

const counted = (count, what) => `${count.toLocaleString("en")} ${what}${count === 1 ? "" : "s"}`;
const element = (name, properties) => Object.assign(document.createElement(name), properties);
const link = (kind, id) => element("a", { href: `/${kind}s/${id}`, textContent: `${kind} ${id}` });

function tell(className, ...parts) {
  const line = told.appendChild(element("p", { className }));
  line.append(...parts);
  return line;
}

function tellImported(record) {
  const results = `${counted(record.new_results, "result")} added, ${record.known_results.toLocaleString("en")} here already.`;
  tell("notice good", `${counted(record.new_sweeps.length, "new sweep")}; ${results}`);
  const links = record.sweeps.slice(0, MOST_SHOWN).flatMap((id) => [", ", link("sweep", id)]);
  if (links.length) tell("", "See ", ...links.slice(1), record.sweeps.length > MOST_SHOWN ? " and more." : ".");
  if (record.new_datasets.length) tell("", `New data sets: ${record.new_datasets.join(", ")}.`);
  for (const note of record.notes) tell("notice", `Note: ${note}.`);
  if (record.disagreeing) {
    tell("notice bad", `The bundle disagrees with ${counted(record.disagreeing, "stored run")}, kept as they were.`);
  }
  for (const { run_id, message } of record.disagreements.slice(0, MOST_SHOWN)) {
    tell("hint", link("run", run_id), `: ${message}`);
  }
  for (const [why, count] of Object.entries(record.unverifiable)) {
    tell("notice", `${counted(count, "run")} cannot be verified: ${why}.`);
  }
}

async function verify(runs) {
  const status = tell("notice loading");
  let matched = 0;
  for (const [done, id] of runs.entries()) {
    for (;;) {
      const replay = await (await request(`/api/v1/runs/${id}/replay`)).json();
      if (!["queued", "running"].includes(replay.status)) {
        if (replay.matches) matched += 1;
        else tell("notice bad", link("run", id), ` does not match: ${replay.message}`);
        break;
      }
      const waiting = replay.waiting_for ? `; ${replay.waiting_for}` : "";
      status.textContent = `Trained ${done} of ${counted(runs.length, "run")} again${waiting}…`;
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  }
  status.className = `notice ${matched === runs.length ? "good" : "bad"}`;
  status.textContent = `Trained ${counted(runs.length, "run")} again, and ${matched} matched to the last bit.`;
}

async function importBundle() {
  const { bundle, origin, verify: sample = 0 } = Object.fromEntries(new FormData(form));
  const query = new URLSearchParams({ origin: origin.trim() || bundle.name.slice(0, 200), verify: sample });
  const options = { method: "POST", headers: { "Content-Type": "application/zip" }, body: bundle };
  told.replaceChildren();
  let record;
  try {
    record = (await (await request(`/api/v1/bundles?${query}`, options)).json()).imported;
  } catch (error) {
    if (!(error instanceof Problem) || error.mayPass) throw error;
    return tell("notice bad", `Nothing was stored. ${error.message}`);
  }
  tellImported(record);
  await refresh(); // a bundle of the history may now hold more tables
  if (record.verifying.length) await verify(record.verifying);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  act(form.querySelector("button"), importBundle);
});
