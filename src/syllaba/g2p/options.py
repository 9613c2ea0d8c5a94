"""Options of G2P training and of its proposals."""

from dataclasses import dataclass

from syllaba.pipeline.options import Options, option


@dataclass(frozen=True)
class G2pOptions(Options):
    prefix = "g2p_"
    context: int = option(4, "graphemes of context on each side", minimum=1, maximum=10)
    trees: int = option(
        15, "trees per grapheme; their agreement gives the certainty", minimum=1, maximum=200
    )


@dataclass(frozen=True)
class ProposalOptions(Options):
    prefix = "g2p_"
    limit: int = option(0, "propose only this many of the least certain words; 0 proposes all")
