"""A trained channel, its files, and the weights of its features."""

import dataclasses
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import read_blocks
from syllaba.lm.trie import Mask
from syllaba.lm.vocabulary import SPECIAL_WORDS, UNKNOWN_ID
from syllaba.noisy_channel import CHANNEL_FILES
from syllaba.noisy_channel.boundary_model import BoundaryModel
from syllaba.noisy_channel.phrases import PhraseTable
from syllaba.noisy_channel.target_lm import TargetLm

Arrays = TypeVar("Arrays", PhraseTable, BoundaryModel, TargetLm)
SYMBOLS_FILE, PHRASES_FILE, BOUNDARY_MODEL_FILE, LM_FILE = CHANNEL_FILES
# The exceptions that reading a corrupt file raises.
CORRUPT_FILE_ERRORS = (
    ValueError,
    KeyError,
    TypeError,
    EOFError,
    RecursionError,
    zipfile.BadZipFile,
)


class ChannelWeights(NamedTuple):
    """A path's cost is the weighted sum of its features. The first two are lattice costs.

    The names are stored keys. `spelling_lm` is the target LM, and `joints` the boundary model.
    """

    acoustic: float = 0.0
    graph: float = 0.0
    spelling_lm: float = 1.0
    joints: float = 0.7
    channel: float = 0.8
    direct: float = 0.2
    phrases: float = 0.3
    syllables: float = 0.0
    words: float = 0.0

    @classmethod
    def from_mapping(cls, values: Mapping[str, float]) -> "ChannelWeights":
        weights = cls(*(float(values[name]) for name in cls._fields))
        if not all(map(math.isfinite, weights)):
            raise ValueError
        return weights


# Initial weights for MERT.
TEXT_WEIGHTS = ChannelWeights()
LATTICE_WEIGHTS = ChannelWeights(
    acoustic=0.07, graph=0.3, spelling_lm=0.7, joints=0.3, channel=0.5, direct=0.1
)


def read_json(path: Path) -> Any:
    return json.loads("".join(read_blocks(path)))


def _save_arrays(arrays: Arrays, path: Path) -> None:
    members = {field.name: getattr(arrays, field.name) for field in dataclasses.fields(arrays)}
    np.savez(path, allow_pickle=False, **members)


def _load_arrays(array_class: type[Arrays], path: Path) -> Arrays:
    with np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as members:
        return array_class(
            **{field.name: members[field.name] for field in dataclasses.fields(array_class)}
        )


@dataclass(frozen=True)
class Channel:
    # The source token type (a choice of ChannelOptions.sounds), and the source vocabulary.
    sound_kind: str
    sounds: list[str]
    # The target LM's vocabulary.
    tokens: list[str]
    phrases: PhraseTable
    boundary_model: BoundaryModel
    lm: TargetLm
    # For error-free input.
    weights: ChannelWeights = TEXT_WEIGHTS

    @cached_property
    def source_ids(self) -> Mapping[str, int]:
        return {source: token_id for token_id, source in enumerate(self.sounds)}

    @cached_property
    def link_texts(self) -> list[str]:
        """The target text of each link, with WORD_START markers."""
        special_count = len(SPECIAL_WORDS)
        rows = self.phrases.spellings.tolist()
        return [
            "".join(self.tokens[token] for token in row if token >= special_count) for row in rows
        ]

    @cached_property
    def copy_mask(self) -> Mask:
        """Whether each link also copies its source token to the output."""
        return np.asarray(np.any(self.phrases.spellings == UNKNOWN_ID, axis=1))

    def save(self, directory: Path) -> None:
        symbols = {"sound_kind": self.sound_kind, "sounds": self.sounds, "tokens": self.tokens}
        content = json.dumps({"weights": self.weights._asdict(), **symbols}, ensure_ascii=False)
        (directory / SYMBOLS_FILE).write_text(content, "utf-8")
        _save_arrays(self.phrases, directory / PHRASES_FILE)
        _save_arrays(self.boundary_model, directory / BOUNDARY_MODEL_FILE)
        _save_arrays(self.lm, directory / LM_FILE)

    @classmethod
    def load(cls, directory: Path) -> "Channel":
        try:
            phrases = _load_arrays(PhraseTable, directory / PHRASES_FILE)
            boundary_model = _load_arrays(BoundaryModel, directory / BOUNDARY_MODEL_FILE)
            lm = _load_arrays(TargetLm, directory / LM_FILE)
            symbols = read_json(directory / SYMBOLS_FILE)
            symbols["weights"] = ChannelWeights.from_mapping(symbols["weights"])
            channel = cls(**symbols, phrases=phrases, boundary_model=boundary_model, lm=lm)
            if len(channel.sounds) == phrases.sounds and len(channel.tokens) == lm.tokens:
                return channel
        except (*CORRUPT_FILE_ERRORS, FileNotFoundError, NotADirectoryError):
            pass
        raise SyllabaError(f"{directory} is damaged, or was not written by steps/train_channel.py")


load_channel = lru_cache(maxsize=1)(Channel.load)
