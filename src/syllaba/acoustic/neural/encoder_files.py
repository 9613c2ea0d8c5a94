"""Encoder directories: the lower layers of a Whisper encoder, copied from a checkpoint."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from syllaba.acoustic.neural.runtime import huggingface_hub, safetensors
from syllaba.core.errors import SyllabaError
from syllaba.core.serialization import deserialize_dataclass

CONFIG_FILE, WEIGHTS_FILE = "encoder.json", "encoder.safetensors"
CHECKPOINT_PATTERNS = (
    "config.json",
    "model.safetensors",
    "model.safetensors.index.json",
    "model-*.safetensors",
)
# The default output layers, as fractions of the encoder's depth.
DEFAULT_LAYER_DEPTHS = (8 / 12, 10 / 12, 1)


@dataclass(frozen=True)
class EncoderConfig:
    source: str = ""
    # The Hugging Face commit; empty for a local directory.
    revision: str = ""
    width: int = 0
    head_count: int = 0
    mel_bin_count: int = 0
    # 1-based. The layers above the highest are not stored.
    output_layers: list[int] = field(default_factory=list)
    # A digest of the weights and `output_layers`, which cached features must match.
    fingerprint: str = ""
    # Encoder frames of zeros after the input. Whisper was trained on audio that ends in padding.
    padding_frames: int = 15
    # Longer input is split into equal windows, since the cost of attention is quadratic. With
    # context on both sides and padding, a window must fit Whisper's 1,500 positions.
    max_window_frames: int = 800
    window_context_frames: int = 50

    @property
    def feature_dim(self) -> int:
        return self.width * len(self.output_layers)

    @classmethod
    def read(cls, directory: Path) -> Self:
        path = directory / CONFIG_FILE
        try:
            return deserialize_dataclass(cls, json.loads(path.read_bytes()))
        except (ValueError, AttributeError) as error:
            raise SyllabaError(f"{path} is invalid: {error}") from None


def copy_encoder(source_directory: Path, output_directory: Path) -> None:
    for name in (CONFIG_FILE, WEIGHTS_FILE):
        shutil.copyfile(source_directory / name, output_directory / name)


def read_tensors(path: Path) -> dict[str, Any]:
    try:
        return dict(safetensors.torch.load_file(path))
    except safetensors.SafetensorError as error:
        raise SyllabaError(f"{path} is not a valid safetensors file: {error}") from None


def write_tensors(path: Path, tensors: dict[str, Any]) -> None:
    # save_file() would ignore the umask, and make the file private.
    path.write_bytes(safetensors.torch.save({k: v.contiguous() for k, v in tensors.items()}))


def _download_checkpoint(name: str) -> Path:
    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=CHECKPOINT_PATTERNS))
    except huggingface_hub.errors.HFValidationError:
        raise SyllabaError(
            f"encoder '{name}' is neither a directory nor a Hugging Face name, "
            "such as openai/whisper-small"
        ) from None
    # The HTTP client's exceptions have no more specific base class in common with the hub's.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise SyllabaError(
            f"encoder '{name}' is not a directory, and its download from Hugging Face failed: "
            f"{cause}\nWithout network access, copy config.json and model.safetensors from "
            f"https://huggingface.co/{name} into a directory, and pass --encoder DIRECTORY."
        ) from None


def _read_whisper_config(checkpoint: Path, source: str) -> tuple[int, int, int, int]:
    """Return the layer count, the width, the attention head count and the mel bin count."""
    try:
        config = json.loads((checkpoint / "config.json").read_bytes())
        if config["model_type"] == "whisper":
            depth, head_count = config["encoder_layers"], config["encoder_attention_heads"]
            return depth, config["d_model"], head_count, config["num_mel_bins"]
        cause = f"its model_type is '{config['model_type']}'"
    except FileNotFoundError:
        cause = "it has no config.json"
    except (ValueError, KeyError, TypeError) as error:
        cause = f"its config.json is invalid ({type(error).__name__}: {error})"
    raise SyllabaError(f"encoder '{source}' is not a Whisper model in Hugging Face format: {cause}")


def _read_encoder_weights(checkpoint: Path, source: str, layer_count: int) -> dict[str, Any]:
    """Return the convolutions, the position embeddings and `layer_count` layers, as float16."""
    paths = [*checkpoint.glob("model.safetensors")] or [*checkpoint.glob("model-*.safetensors")]
    if not paths:
        raise SyllabaError(
            f"encoder '{source}' has no model.safetensors; "
            "pickled weights such as pytorch_model.bin are not loaded, since they can run code"
        )
    layers = [f"layers.{index}." for index in range(layer_count)]
    modules, weights = ("conv1.", "conv2.", "embed_positions.", *layers), {}
    for path in paths:
        try:
            with safetensors.safe_open(path, "pt") as tensors:
                for key in tensors.keys():  # noqa: SIM118
                    prefix, _, name = key.partition("encoder.")
                    if prefix in ("", "model.") and name.startswith(modules):
                        weights[name] = tensors.get_tensor(key).half()
        except safetensors.SafetensorError as error:
            raise SyllabaError(f"{path} is not a valid safetensors file: {error}") from None
    # The weights and biases of two convolutions and of seven modules per layer, the position
    # embeddings, and the key projection of each layer, which has no bias.
    if len(weights) != (expected_count := 5 + 15 * layer_count):
        raise SyllabaError(
            f"encoder '{source}' has {len(weights)} of the {expected_count} tensors that its "
            "config.json implies; a model-*.safetensors file may be missing"
        )
    return weights


def prepare_encoder(source: str, layers: Sequence[int], output_directory: Path) -> EncoderConfig:
    """`source` is a directory or a Hugging Face name. Empty `layers` selects the default."""
    is_local = Path(source).is_dir()
    checkpoint = Path(source) if is_local else _download_checkpoint(source)
    depth, width, head_count, mel_bin_count = _read_whisper_config(checkpoint, source)
    output_layers = sorted({*layers} or {max(1, round(depth * d)) for d in DEFAULT_LAYER_DEPTHS})
    if output_layers[-1] > depth:
        raise SyllabaError(
            f"--encoder-layers: '{source}' has {depth} layers, not {output_layers[-1]}"
        )
    weights_path = output_directory / WEIGHTS_FILE
    write_tensors(weights_path, _read_encoder_weights(checkpoint, source, output_layers[-1]))
    with weights_path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256")
    digest.update(repr(output_layers).encode())
    # A snapshot directory is named after its commit.
    origin = (checkpoint.resolve().name, "") if is_local else (source, checkpoint.name)
    config = EncoderConfig(
        *origin, width, head_count, mel_bin_count, output_layers, digest.hexdigest()[:16]
    )
    (output_directory / CONFIG_FILE).write_text(json.dumps(asdict(config), indent=1) + "\n")
    return config
