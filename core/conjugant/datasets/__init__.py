"""The built-in data sets."""

from conjugant.datasets.bit_clusters import BitClusters
from conjugant.datasets.bundled import BreastCancer, Diabetes, Digits, Iris, Wine
from conjugant.datasets.classics import Encoder, Parity, TwoSpirals
from conjugant.datasets.gaussian_clusters import GaussianClusters
from conjugant.datasets.noisy_signal import NoisySignal

GENERATED = (BitClusters, GaussianClusters, NoisySignal, Parity, Encoder, TwoSpirals)
DATASETS = (*GENERATED, Iris, Wine, BreastCancer, Digits, Diabetes)
