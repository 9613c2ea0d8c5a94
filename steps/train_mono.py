#!/usr/bin/env python3
"""Train monophones from a flat start, on the data's short utterances."""

import _toolchain

from syllaba.acoustic import MonoOptions
from syllaba.acoustic.gmm.command import AcousticCommand

command = AcousticCommand(__doc__, MonoOptions)

with command.open_context() as context:
    from syllaba.acoustic.gmm.train import train_mono

    train_mono(context, command.options(MonoOptions))
