# shellcheck shell=bash
# Where jobs run: run.pl on this machine, or slurm.pl, queue.pl or pbs.pl on a cluster, as in
# train_cmd="slurm.pl --mem 4G --max-jobs-run 40". See docs/cluster.md.
export train_cmd=run.pl
export decode_cmd=run.pl
