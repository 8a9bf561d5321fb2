"""The components that come with Conjugant."""

from conjugant.components.catalog import Catalog
from conjugant.datasets import DATASETS
from conjugant.losses import LOSSES
from conjugant.network.initial_weights import INITS
from conjugant.optimizers import OPTIMIZERS
from conjugant.optimizers.schedules import SCHEDULES

BUILT_IN = Catalog([*DATASETS, *OPTIMIZERS, *LOSSES, *INITS, *SCHEDULES])
