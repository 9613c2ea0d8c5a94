#!/usr/bin/env python3
"""Copy a model dir, adding an MLP that is trained on its alignments.

steps/decode.py interpolates the MLP's log-likelihoods with the GMM's. The tree stays the same.
"""

import _toolchain

from syllaba.acoustic import NetworkOptions
from syllaba.acoustic.gmm.command import AcousticCommand

command = AcousticCommand(__doc__, NetworkOptions, source="model dir with alignments", version=2)
if not command.args.epochs:
    command.error("--epochs must be at least 1")

with command.open_context() as context:
    from syllaba.acoustic.neural.mlp_training import train_mlp

    train_mlp(context, command.args.source, command.options(NetworkOptions))
