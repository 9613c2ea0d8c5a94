"""Decision trees that predict each grapheme's phones from its context and the previous phones."""

import dataclasses
import io
import unicodedata
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from syllaba.core.errors import SyllabaError
from syllaba.languages.base import Phones

Ints = NDArray[np.int32]
# The number of previous phone chunks among the features.
HISTORY_LENGTH = 3
MAX_WORD_LENGTH = 64
BATCH_SIZE = 4096
# Grapheme 0 is the word boundary, and chunk 0 is empty. In a leaf, `feature` is LEAF.
WORD_BOUNDARY, LEAF = 0, -1
_LOAD_ERRORS = (ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


class Prediction(NamedTuple):
    phones: Phones
    # The product, over graphemes, of the fraction of trees that agree.
    certainty: float


def decompose_word(word: str) -> str:
    """Apply NFD, so that Hangul blocks and accented letters share the trees of their parts."""
    return unicodedata.normalize("NFD", word)


def build_features(window: Ints, usual_chunk: Ints, history: Ints) -> Ints:
    """Concatenate the context graphemes, their most frequent chunks, and the previous chunks."""
    return np.hstack([window, usual_chunk[window], history])


@dataclasses.dataclass(frozen=True)
class G2pModel:
    # The field names are the array names in the stored file.
    letters: NDArray[np.str_]
    chunks: NDArray[np.str_]
    # The most frequent chunk of each grapheme.
    usual_chunk: Ints
    context: Ints
    # For each grapheme, the root node of each of its trees.
    roots: Ints
    # Rows of feature, value, next node if the feature differs from the value, next node if equal.
    # A leaf's value is its chunk.
    nodes: Ints

    def save(self, path: Path) -> None:
        with zipfile.ZipFile(path, "w") as archive:
            for field in dataclasses.fields(self):
                # A ZipInfo has a fixed date, so equal models are equal files.
                member = zipfile.ZipInfo(f"{field.name}.npy")
                member.compress_type = zipfile.ZIP_DEFLATED
                with archive.open(member, "w") as stream:
                    np.save(stream, getattr(self, field.name), allow_pickle=False)

    @classmethod
    def load(cls, path: Path) -> "G2pModel":
        data = io.BytesIO(path.read_bytes())
        try:
            with np.lib.npyio.NpzFile(data) as arrays:
                if arrays.zip is None or arrays.zip.testzip():
                    raise zipfile.BadZipFile
                return cls(**{field.name: arrays[field.name] for field in dataclasses.fields(cls)})
        except _LOAD_ERRORS:
            raise SyllabaError(
                f"{path} is corrupt, or not a model from steps/train_g2p.py"
            ) from None

    def predict_pronunciations(self, words: Sequence[str]) -> list[Prediction | None]:
        """Return None for a word that has an unseen grapheme, is too long, or gets no phones."""
        grapheme_ids = {grapheme: index for index, grapheme in enumerate(self.letters.tolist())}
        chunks = [tuple(chunk.split()) for chunk in self.chunks.tolist()]
        by_length: dict[int, dict[int, list[int]]] = {}
        for index, word in enumerate(map(decompose_word, words)):
            if 0 < len(word) <= MAX_WORD_LENGTH and grapheme_ids.keys() >= set(word):
                by_length.setdefault(len(word), {})[index] = [
                    grapheme_ids[grapheme] for grapheme in word
                ]
        predictions: list[Prediction | None] = [None] * len(words)
        for group in by_length.values():
            indices = list(group)
            for start in range(0, len(indices), BATCH_SIZE):
                batch = indices[start : start + BATCH_SIZE]
                chunk_ids, certainties = self._predict_chunks(
                    np.array([group[i] for i in batch], np.int32)
                )
                for index, row, certainty in zip(
                    batch, chunk_ids.tolist(), certainties, strict=True
                ):
                    phones = tuple(phone for chunk in row for phone in chunks[chunk])
                    predictions[index] = Prediction(phones, float(certainty)) if phones else None
        return predictions

    def _predict_chunks(self, words: Ints) -> tuple[Ints, NDArray[np.float64]]:
        word_count, context_size = len(words), int(self.context)
        padded = np.pad(
            words, ((0, 0), (context_size, context_size)), constant_values=WORD_BOUNDARY
        )
        history = np.zeros((word_count, HISTORY_LENGTH), np.int32)
        chunk_ids, certainty = np.zeros_like(words), np.ones(word_count)
        for index in range(words.shape[1]):
            features = build_features(
                padded[:, index : index + 2 * context_size + 1], self.usual_chunk, history
            )
            tree_outputs = self._evaluate_trees(self.roots[words[:, index]], features)
            agreement = (tree_outputs[:, :, None] == tree_outputs[:, None, :]).mean(axis=2)
            chunk_ids[:, index] = tree_outputs[np.arange(word_count), agreement.argmax(axis=1)]
            certainty *= agreement.max(axis=1)
            has_phones = chunk_ids[:, index] > 0
            history[has_phones] = np.column_stack(
                [history[has_phones, 1:], chunk_ids[has_phones, index]]
            )
        return chunk_ids, certainty

    def _evaluate_trees(self, roots: Ints, features: Ints) -> Ints:
        node_ids = roots.flatten()
        active = np.arange(len(node_ids))
        while len(active := active[self.nodes[node_ids[active], 0] != LEAF]):
            feature, value, next_if_unequal, next_if_equal = self.nodes[node_ids[active]].T
            is_equal = features[active // roots.shape[1], feature] == value
            node_ids[active] = np.where(is_equal, next_if_equal, next_if_unequal)
        return np.reshape(self.nodes[node_ids, 1], roots.shape)
