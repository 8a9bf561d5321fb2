"""`python -m benchmarks [NAME]...` runs the named benchmarks, by default `peers`."""

import importlib
import os
import sys

from conjugant_workers.environment import ONE_THREAD

if __name__ == "__main__":
    # For every contender alike: BLAS picks its own kernels, and uses one thread in each process.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    os.environ.update(ONE_THREAD)
    for name in sys.argv[1:] or ["peers"]:
        importlib.import_module(f"benchmarks.{name}").main()
