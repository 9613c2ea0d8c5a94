"""A phrase-based noisy channel from phonemic text (source) to spaced orthography (target).

Conf keys and stored fields call a source token a "sound", and the target "spelling".
"""

from dataclasses import dataclass

from syllaba.lm.options import MAX_ORDER
from syllaba.pipeline.options import Options, option

# The files of a channel directory.
CHANNEL_FILES = ("channel.json", "phrases.npz", "joints.npz", "lm.npz")


@dataclass(frozen=True)
class ParallelTextOptions(Options):
    prefix = "channel_"
    source_words: int = option(
        10_000_000, "approximate maximum of words sampled from each text; 0 takes all"
    )


@dataclass(frozen=True)
class ChannelOptions(Options):
    prefix = "channel_"
    sounds: str = option(
        "char", "source token: a character, or a space-separated token", choices=("char", "token")
    )
    phrase_length: int = option(3, "maximum source tokens in a phrase", minimum=1, maximum=8)
    phrase_count: int = option(2, "minimum count of a multi-token phrase", minimum=1)
    order: int = option(5, "order of the target LM", minimum=1, maximum=MAX_ORDER)
    ngrams: int = option(4_000_000, "maximum n-grams in the target LM; 0 sets no limit")
    memory: int = option(3000, "megabytes for training the LM of one text", minimum=200)


@dataclass(frozen=True)
class ChannelSearchOptions(Options):
    prefix = "channel_"
    search_beam: float = option(10.0, "beam of the channel's decoder", minimum=1)
    max_spellings: int = option(30, "maximum hypotheses per state of the input lattice", minimum=1)


@dataclass(frozen=True)
class ChannelMbrOptions(Options):
    prefix = "channel_"
    draws: int = option(100, "paths sampled for MBR decoding; 0 takes the best path")


@dataclass(frozen=True)
class DecodingParameters:
    """Tuned constants of the decoder. They are not conf keys; a packed model stores them."""

    # Added to the beam when edges are pruned before the target LM has scored them.
    lm_margin: float = 2.0
    # Scale of the `direct` feature as the estimate of the LM cost in that pruning.
    lookahead_scale: float = 0.5
    # A path is sampled with probability proportional to exp(-posterior_scale * cost).
    posterior_scale: float = 1.0
    sampling_seed: int = 0
