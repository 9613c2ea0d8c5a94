"""Options of the encoder model."""

from dataclasses import dataclass

from syllaba.pipeline.options import Options, option


@dataclass(frozen=True)
class EncoderOptions(Options):
    encoder: str = option(
        "", "pre-trained Whisper model: a Hugging Face name or a directory; empty trains only a GMM"
    )
    encoder_layers: tuple[str, ...] = option(
        (), "encoder layers that the head reads, as in 8,10,12; empty selects them by depth"
    )


@dataclass(frozen=True)
class EncoderFeatureOptions(Options):
    prefix = "encoder_"
    copies: int = option(
        2,
        "copies of each training utterance: one clean, the others with noise, reverberation, "
        "another speed or telephone band; with 1, half of the utterances are distorted instead",
        minimum=1,
        maximum=20,
    )


@dataclass(frozen=True)
class HeadOptions(Options):
    prefix = "head_"
    epochs: float = option(4.0, "passes over all copies of the training data", minimum=0.01)
    width: int = option(256, "hidden dimension of the head", minimum=8)
    layers: int = option(2, "residual convolution layers of the head", maximum=8)
