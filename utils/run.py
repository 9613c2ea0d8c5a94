#!/usr/bin/env python3
"""Run a shell command as Kaldi's run.pl, slurm.pl and queue.pl do, with pipefail.

usage: run.py [--cmd CMD] [OPTION...] [JOB=1:N] LOG COMMAND...

JOB is replaced by the job index, in the command and in the log path. Write \\| and \\> for the
pipes and redirections that belong to the command.

  --cmd CMD           run.pl, slurm.pl, queue.pl or pbs.pl (default: $train_cmd, or run.pl)
  --max-jobs-run N    maximum concurrent jobs (default: core count, or all jobs on a cluster)
  --mem SIZE, --num-threads N, --config FILE, and others that the queue's conf file defines
"""

import sys

import _toolchain

from syllaba.parallel.array_job import ArrayJob
from syllaba.pipeline.command import Command

# Only installs the error and signal handlers: the arguments follow Kaldi's syntax, not argparse's.
Command(__doc__)
if sys.argv[1:2] in ([], ["--help"], ["-h"]):
    print(__doc__, end="")
    sys.exit(0 if sys.argv[1:] else 2)
ArrayJob.parse(sys.argv[1:]).run()
