#!/usr/bin/env python3
"""Train triphones on spliced features, projected by LDA and MLLT."""

import _toolchain

from syllaba.acoustic import LdaOptions
from syllaba.acoustic.gmm.command import run_triphone_command

run_triphone_command(__doc__, LdaOptions)
