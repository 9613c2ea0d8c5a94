#!/usr/bin/env python3
"""Forced alignment of a data dir. With a SAT model, it also estimates fMLLR transforms."""

import _toolchain

from syllaba.acoustic.gmm.command import AcousticCommand

command = AcousticCommand(__doc__, source="model dir")

with command.open_context() as job:
    from syllaba.acoustic.gmm.train import align_data

    align_data(job, command.args.source)
