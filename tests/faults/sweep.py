"""The sweep that every fault is tried on, and the gate that holds it in mid-course."""

import json
from pathlib import Path

from tests.support.programs import until

TRAPS = Path(__file__).with_name("traps.py")
GRID = {"dimension": [4, 5], "optimizer": ["scg", "quickprop"], "max_epochs": 30, "seeds": 6}
SPEC = GRID | {"loss": ["exponential", "gated"]}
FIGURES = ("status", "outcome", "epochs", "evaluations", "correct_rate", "error")


class Gate:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.variables = {"TEST_GATE": str(folder), "CONJUGANT_PLUGINS": str(TRAPS)}

    def shut(self):
        self.forget()
        (self.folder / "shut").touch()

    def open(self):
        (self.folder / "shut").unlink(missing_ok=True)

    def forget(self):
        for note in self.folder.glob("*@*"):
            note.unlink()

    def waiting(self):
        """The host and process id of each worker that has waited here."""
        notes = (note.name.split("@") for note in self.folder.glob("*@*"))
        return {(host, int(pid)) for host, pid in notes}

    def catch(self, count=1, but=()):
        """The ids of at least `count` workers in the middle of a task."""

        def caught():
            pids = {pid for _, pid in self.waiting()} - set(but)
            return len(pids) >= count and sorted(pids)

        return until(caught, 120, "workers at the gate")

    def hold(self, client, count=1):
        """Submit the sweep with half of it finished, and workers caught in the other half."""
        self.shut()
        half = client.submit(GRID | {"loss": "exponential"})
        assert half.wait(120, progress=False).state == "finished"
        return client.submit(SPEC), self.catch(count)


def results_of(client, sweep):
    """Every figure and curve, by configuration and seed. JSON carries floats exactly."""
    assert sweep.wait(180, progress=False).state == "finished"
    runs = list(sweep.iter_runs())
    assert len(runs) == sweep.counts.finished == sweep.counts.total
    return sorted(
        (
            json.dumps(run["config"], sort_keys=True),
            run["seed"],
            [run[name] for name in FIGURES],
            client._connection.json("GET", f"/runs/{run['id']}/curve"),
        )
        for run in runs
    )
