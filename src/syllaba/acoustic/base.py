"""The interface through which decoding and forced alignment use any acoustic model."""

import importlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from syllaba.acoustic.description import DESCRIPTION_FILE, ModelDescription
from syllaba.acoustic.hmm import Hmm
from syllaba.core.errors import SyllabaError, format_unknown_name
from syllaba.data.datadir import DataDir
from syllaba.kaldi.formats import Doubles, Floats

# The module whose `load_model(model_dir, description)` loads each type. Imported on demand.
MODEL_MODULES = {
    "gmm": "syllaba.acoustic.gmm.acoustic_model",
    "gmm_mlp": "syllaba.acoustic.gmm.acoustic_model",
    "encoder": "syllaba.acoustic.neural.encoder_model",
}


class AlignedUtterance(NamedTuple):
    speaker_index: int
    frames: Floats
    # Transition ids; empty if the utterance was not aligned.
    alignment: Sequence[int]


class SpeakerAdapter(Protocol):
    """Feature-space adaptation. A speaker's state is a matrix, such as an fMLLR transform."""

    def adapt_frames(self, utterance_frames: Sequence[Floats], state: Floats) -> list[Floats]:
        """Apply one speaker's state to the frames of each of their utterances."""

    def accumulate_stats(
        self,
        utterances: Sequence[AlignedUtterance],
        speaker_states: Mapping[int, Floats],
        silence_phones: Sequence[int],
    ) -> list[tuple[int, Doubles]]:
        """Return each speaker's stats. `speaker_states` gave the alignments, and may be empty."""

    def estimate_state(self, stats: Sequence[Doubles]) -> Floats:
        """Estimate one speaker's state from the parts of their stats."""


class AcousticModel(Protocol):
    """Its input is one matrix of `frames` for each utterance, in a form that is its own."""

    hmm: Hmm
    frame_shift: float
    acoustic_scale: float
    # Whether `compute_frames` needs the samples.
    needs_samples: bool

    @property
    def adapter(self) -> SpeakerAdapter | None: ...

    def preload(self) -> None:
        """Load what is otherwise loaded on first use, so that forked workers share it."""

    def read_frames(self, data: DataDir, utterance_ids: Sequence[str]) -> Iterator[Floats]:
        """Yield the input for utterances of a data dir with features."""

    def compute_frames(self, normalised_features: Floats, samples: Floats | None) -> Floats:
        """Return the input for one utterance, from its MFCCs after CMVN or from its samples."""

    def compute_log_likelihoods(self, frames: Floats, *, is_adapted: bool) -> Floats:
        """Return a matrix with one row for each `frame_shift` and one column for each pdf.

        `is_adapted` says whether `frames` went through the adapter.
        """

    def create_lazy_decodable(
        self, frames: Floats, scale: float, *, is_adapted: bool, for_alignment: bool
    ) -> tuple[Any, Any] | None:
        """Return a Kaldi decodable that scores only the pdfs asked for, with the matrix that must
        outlive it; None if the model has none. `for_alignment` permits a cheaper approximation.
        """


def load_acoustic_model(model_dir: Path) -> AcousticModel:
    description = ModelDescription.read(model_dir)
    if description.type not in MODEL_MODULES:
        message = format_unknown_name("model type", description.type, MODEL_MODULES)
        raise SyllabaError(f"{model_dir / DESCRIPTION_FILE}: {message}")
    module = importlib.import_module(MODEL_MODULES[description.type])
    model: AcousticModel = module.load_model(model_dir, description)
    return model
