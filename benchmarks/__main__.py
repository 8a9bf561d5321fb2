"""`python -m benchmarks [NAME]...` runs the named benchmarks, by default the usual ones."""

import importlib
import os
import subprocess
import sys

from conjugant_workers.environment import ONE_THREAD
from tests.support.server import CONJUGANT

USUAL = ("peers", "width", "shapes", "start_up", "saturation", "memory")

if __name__ == "__main__":
    # For every contender alike: BLAS picks its own kernels, and uses one thread in each process.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    os.environ.update(ONE_THREAD)
    subprocess.run([CONJUGANT, "compile"], check=True)
    for name in sys.argv[1:] or USUAL:
        importlib.import_module(f"benchmarks.{name}").main()
