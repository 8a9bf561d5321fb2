from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from conjugant.training.blocks import Run, train_runs


def runs_of(**spec):
    return [Run(cell.config, seed) for cell in expand(spec, BUILT_IN).cells for seed in cell.seeds]


def results_of(**spec):
    """The results of a spec whose runs share a block, in the order of `runs_of`."""
    return [result for _, result in sorted(train_runs(runs_of(**spec), BUILT_IN))]
