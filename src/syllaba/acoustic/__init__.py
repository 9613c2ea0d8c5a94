"""Acoustic models: the AcousticModel interface, GMM-HMMs and neural models."""

from dataclasses import dataclass

from syllaba.pipeline.options import Options, option

LEAVES_HELP = "maximum number of pdfs (tree leaves); 0 stops at the minimum description length"
MINUTES_HELP = "train on this much speech, from short utterances; 0 takes all"


@dataclass(frozen=True)
class AlignOptions(Options):
    align_beam: float = option(10.0, "alignment beam; the retry beam is 4 times this", minimum=1)


@dataclass(frozen=True)
class MonoOptions(Options):
    prefix = "mono_"
    gaussians: int = option(600, "total number of Gaussians", minimum=1)
    iterations: int = option(16, "training iterations", minimum=2)
    minutes: float = option(30.0, MINUTES_HELP)


@dataclass(frozen=True)
class TreeOptions(Options):
    context_width: int = option(3, "phonetic context width of the tree", choices=("1", "3", "5"))
    gaussians_per_state: int = option(
        0, "if not 0, each pdf gets this many Gaussians, as data allows"
    )
    description_weight: float = option(
        1.0, "with leaves=0, the weight of the model's size in its description length", minimum=0.01
    )


@dataclass(frozen=True)
class DeltaOptions(Options):
    prefix = "tri1_"
    leaves: int = option(1000, LEAVES_HELP)
    gaussians: int = option(5000, "total number of Gaussians", minimum=1)
    iterations: int = option(12, "training iterations", minimum=2)
    minutes: float = option(0.0, MINUTES_HELP)


@dataclass(frozen=True)
class LdaOptions(Options):
    prefix = "tri2_"
    leaves: int = option(1500, LEAVES_HELP)
    gaussians: int = option(8000, "total number of Gaussians", minimum=1)
    iterations: int = option(14, "training iterations", minimum=2)
    minutes: float = option(0.0, MINUTES_HELP)
    splice: int = option(3, "frames spliced on each side before LDA", maximum=10)
    dimension: int = option(40, "feature dimension after LDA", minimum=2)


@dataclass(frozen=True)
class SatOptions(Options):
    prefix = "tri3_"
    leaves: int = option(2000, LEAVES_HELP)
    gaussians: int = option(12000, "total number of Gaussians", minimum=1)
    iterations: int = option(18, "training iterations", minimum=2)


@dataclass(frozen=True)
class NetworkOptions(Options):
    prefix = "network_"
    epochs: int = option(
        0, "training epochs of an MLP that is interpolated with the GMM; 0 trains none"
    )
    layers: int = option(3, "number of hidden layers", minimum=1, maximum=8)
    width: int = option(384, "units in each hidden layer", minimum=8)


TriphoneOptions = DeltaOptions | LdaOptions | SatOptions
