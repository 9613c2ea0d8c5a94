#!/usr/bin/env python3
"""Speaker adaptive training (SAT): train triphones on fMLLR-adapted features."""

import _toolchain

from syllaba.acoustic import SatOptions
from syllaba.acoustic.gmm.command import run_triphone_command

run_triphone_command(__doc__, SatOptions)
