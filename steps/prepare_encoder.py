#!/usr/bin/env python3
"""Copy the layers of a Whisper encoder that the model uses, from Hugging Face or a directory."""

from pathlib import Path

import _toolchain

from syllaba.acoustic.neural.options import EncoderOptions
from syllaba.pipeline.command import Command

command = Command(__doc__)
command.add_options(EncoderOptions)
command.add_output("output", "encoder dir")
args = command.parse()
if not args.encoder:
    command.error("--encoder is required, as in --encoder openai/whisper-small")
if not all(layer.isdecimal() and int(layer) for layer in args.encoder_layers):
    command.error(f"--encoder-layers: expected numbers from 1, not {' '.join(args.encoder_layers)}")
checkpoint = Path(args.encoder)
local_files = [*checkpoint.glob("config.json"), *sorted(checkpoint.glob("model*.safetensors"))]

with command.step({"checkpoint": local_files}) as step:
    from syllaba.acoustic.neural.encoder_files import prepare_encoder

    prepare_encoder(args.encoder, [int(layer) for layer in args.encoder_layers], step.draft)
