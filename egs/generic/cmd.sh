# shellcheck shell=bash
# Where jobs run: run.pl on this machine, or slurm.pl, queue.pl or pbs.pl on a cluster.
export train_cmd=run.pl
export decode_cmd=run.pl
