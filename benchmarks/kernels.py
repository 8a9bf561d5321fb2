"""Where the core's time goes on the published grid, by Linux's `perf`, beside compiled JAX.

What the first four kinds take would remain if Python and NumPy's dispatch cost nothing.
"""

import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.contenders import measure
from benchmarks.peers import GRID
from benchmarks.report import show
from conjugant_workers.environment import free_cpus
from tests.support.programs import require

SAMPLES_A_SECOND = 1000
# Each sample counts for the first pattern that its "library symbol" matches.
KINDS = {
    "BLAS": r"openblas|memset",  # with AVX2, `sgemm` clears its result by `memset`
    "exp and tanh": r"simd_exp|svml_|DOUBLE_exp|_tanh|^libm\.",
    "elementwise float32 loops": r" FLOAT_",
    "elementwise float64 loops, casts and copies": r" (DOUBLE|BOOL)_|_cast_|_contig_|memmove|Where",
    "Python, NumPy's dispatch and all else": r"",
}


def kinds_of(profile):
    report = ["perf", "report", "--input", profile, "--stdio", "--fields", "sample,dso,symbol"]
    lines = subprocess.run(report, capture_output=True, text=True, check=True).stdout
    seconds = Counter()
    for samples, place in re.findall(r"^ *(\d+) +(.*)", lines, re.MULTILINE):
        kind = next(name for name, pattern in KINDS.items() if re.search(pattern, place))
        seconds[kind] += int(samples) / SAMPLES_A_SECOND
    return seconds


def main():
    cpus = free_cpus()
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "perf.data")
        record = [require("perf"), "record", "--quiet", "--event", "cpu-clock", "--output", profile]
        measure("core", GRID, cpus, prefix=[*record, "--freq", str(SAMPLES_A_SECOND)])
        seconds = kinds_of(profile)
    rows = [[k, f"{seconds[k]:.1f}", f"{seconds[k] / seconds.total():.0%}"] for k in KINDS]
    rows.append(["all", f"{seconds.total():.1f}", ""])
    jax = measure("with_jax", GRID, cpus, batched=False)
    rows.append(["level with compiled JAX allows", f"{jax['compiled_seconds'] * cpus:.1f}", ""])
    rows.append(["2× JAX with its compiling allows", f"{jax['seconds'] * cpus / 2:.1f}", ""])
    show("Core-seconds on the published grid", ["in", "seconds", "share"], rows)
