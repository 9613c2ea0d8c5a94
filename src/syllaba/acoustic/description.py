"""acoustic_model.json: the type, frame shift and scales of a model directory."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path

from syllaba.core.errors import SyllabaError
from syllaba.core.serialization import deserialize_dataclass, require_fields

DESCRIPTION_FILE = "acoustic_model.json"


@dataclass(frozen=True)
class ModelDescription:
    """The defaults describe a directory without the file, a Kaldi GMM, so they must not change."""

    type: str = "gmm"
    # Seconds between two rows of log-likelihoods.
    frame_shift: float = 0.01
    # The nominal weight of the log-likelihoods against graph costs.
    acoustic_scale: float = 0.1
    self_loop_scale: float = 0.1
    # The tuned constants of this type of model.
    parameters: dict[str, float] = field(
        default_factory=lambda: {"fmllr_prior_frames": 300, "fmllr_iterations": 10}
    )

    @classmethod
    def read(cls, model_dir: Path) -> "ModelDescription":
        path = model_dir / DESCRIPTION_FILE
        if not path.exists():
            # Migration: release 0.1.0 wrote its gmm_mlp models without a description.
            return GMM_MLP if (model_dir / "network.npz").exists() else KALDI_GMM
        try:
            return deserialize_dataclass(cls, json.loads(path.read_bytes()))
        except (ValueError, AttributeError) as error:
            raise SyllabaError(f"{path} is invalid: {error}") from None

    def write(self, model_dir: Path) -> None:
        (model_dir / DESCRIPTION_FILE).write_text(json.dumps(asdict(self), indent=1) + "\n")

    def require_parameters(self, model_dir: Path, expected: Collection[str]) -> None:
        try:
            require_fields(self.parameters, expected)
        except ValueError as error:
            raise SyllabaError(f"{model_dir / DESCRIPTION_FILE} is invalid: {error}") from None


KALDI_GMM = ModelDescription()
GMM_MLP = ModelDescription(
    "gmm_mlp", parameters=KALDI_GMM.parameters | {"mlp_weight": 0.8, "gmm_weight": 0.35}
)
