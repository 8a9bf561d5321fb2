"""Each contender trains a spec in a process of its own: `train(runs, cpus, folder)` gives a dict
with the wall `seconds` and each run's `epochs`. Starting processes and clusters is not timed.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from conjugant.training.blocks import Run
from conjugant_service.dispatch.folders import short_temp_root
from conjugant_workers.environment import ray_environment


def runs_of(spec, catalog=BUILT_IN):
    """The largest networks first, which spares every pool a long task at its end."""
    cells = sorted(expand(spec, catalog).cells, key=lambda cell: -cell.size.operations)
    return [Run(cell.config, seed) for cell in cells for seed in cell.seeds]


def measure(name, spec, cpus, prefix=(), **options):
    """All get the variables of Conjugant's own workers, which also keep Ray off the network."""
    with tempfile.TemporaryDirectory(prefix="cj", dir=short_temp_root()) as folder:
        orders = {"name": name, "spec": spec, "cpus": cpus, "folder": folder, "options": options}
        subprocess.run(
            [*prefix, sys.executable, "-m", __name__, json.dumps(orders)],
            env=os.environ | ray_environment(Path(folder), "embedded"),
            stdout=sys.stderr,
            check=True,
        )
        return json.loads(Path(folder, "result.json").read_text())
