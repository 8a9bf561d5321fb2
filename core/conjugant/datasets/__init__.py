"""The built-in data sets."""

from conjugant.datasets.bit_clusters import BitClusters
from conjugant.datasets.classics import Encoder, Parity, TwoSpirals
from conjugant.datasets.gaussian_clusters import GaussianClusters
from conjugant.datasets.noisy_signal import NoisySignal

DATASETS = (BitClusters, GaussianClusters, NoisySignal, Parity, Encoder, TwoSpirals)
