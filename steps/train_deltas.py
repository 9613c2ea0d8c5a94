#!/usr/bin/env python3
"""Train triphones on features with deltas."""

import _toolchain

from syllaba.acoustic import DeltaOptions
from syllaba.acoustic.gmm.command import run_triphone_command

run_triphone_command(__doc__, DeltaOptions)
