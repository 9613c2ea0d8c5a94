"""Systems for several domains: shared, separate and adapted models, and an LM for each domain."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields

from syllaba.core.environment import SYSTEM_VARIABLE, get_recipe_conf, select_system_keys
from syllaba.core.errors import SyllabaError, format_unknown_name
from syllaba.decoding import DecodeOptions
from syllaba.pipeline.options import Options, option

# Written by steps/train_system.py: the value of each option.
SETTINGS_FILE = "settings.json"


def validate_system_keys(option_classes: Sequence[type[Options]]) -> None:
    """Reject a SYSTEM.KEY that has no effect. `option_classes` are those of train_system.py."""
    conf, system = get_recipe_conf(), os.environ.get(SYSTEM_VARIABLE)
    if not system:
        return
    systems = conf.get("systems", system).split()
    system_keys = set(select_system_keys(conf, system))
    training_keys = {
        option_class.prefix + field.name
        for option_class in option_classes
        for field in fields(option_class)
    }
    decoding_keys = {"domain_lms", *(field.name for field in fields(DecodeOptions))}
    if system == systems[0]:
        ignored, reason = (
            system_keys & {*training_keys, "domain_lms"},
            "the first system's keys take no prefix",
        )
    else:
        ignored, reason = (
            system_keys - training_keys - decoding_keys,
            f"all systems share this with {systems[0]}",
        )
    if ignored:
        raise SyllabaError(f"{system}.{min(ignored)} would have no effect: {reason}")
    if not system_keys and system not in systems:
        raise SyllabaError(f"swept_systems: {format_unknown_name('system', system, systems)}")


@dataclass(frozen=True)
class SharingOptions(Options):
    domain_models: str = option(
        "shared", "how domains get their acoustic models", choices=("shared", "separate", "adapted")
    )


@dataclass(frozen=True)
class MapMllrOptions(Options):
    prefix = "adapt_"
    map_frames: float = option(5.0, "a pdf with fewer frames per Gaussian gets only MLLR")
    ml_frames: float = option(
        200.0, "a pdf with this many is re-estimated; one in between gets MAP"
    )
    prior_frames: float = option(40.0, "MAP prior weight (tau), in frames per Gaussian", minimum=1)
    mllr_frames: int = option(4000, "minimum frames per MLLR transform", minimum=200)

    def __post_init__(self) -> None:
        if self.map_frames > self.ml_frames:
            raise SyllabaError("adapt_map_frames must not exceed adapt_ml_frames")


@dataclass(frozen=True)
class ComparisonOptions(Options):
    domain_lms: bool = option(False, "decode each domain with a domain-specific LM")
    swept_systems: tuple[str, ...] = option((), "systems to train again with each of swept_leaves")
    swept_leaves: tuple[str, ...] = option((), "numbers of tree leaves (pdfs) to sweep")
    held_out_utterances: int = option(0, "maximum utterances per dev or test set; 0 keeps all")
    companion: str = option("", "a sentence for the report that names related results")
