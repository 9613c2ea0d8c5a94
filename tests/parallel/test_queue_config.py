import shlex

import pytest

from helpers import write_file
from syllaba.core.errors import SyllabaError
from syllaba.parallel.queue_config import Launcher


@pytest.mark.parametrize(
    ("cmd", "submit_command"),
    [
        ("", ""),
        ("utils/run.pl --mem 4G -pe smp 2", ""),
        ("slurm.pl", "sbatch"),
        ("slurm.pl --mem 0 --gpu 0", "sbatch"),
        ("slurm.pl --mem=4gb --num-threads 2 -C avx2", "sbatch --mem 4G --cpus-per-task 2 -C avx2"),
        ("utils/run.py --mem 1G --cmd 'slurm.pl --time 30'", "sbatch --time 30 --mem 1G"),
        ("queue.pl --mem 4G --num-threads 1 -tc 5", "qsub -V -l mem_free=4G"),
        ("queue.pl --num-threads 4 -l 'arch=*64'", "qsub -V -pe smp 4 -l arch=*64"),
        ("pbs.pl --mem 4G --time 1:00:00", "qsub -V -l mem=4gb -l walltime=1:00:00"),
    ],
)
def test_kaldi_cmd_maps_to_submit_command(cmd, submit_command, tmp_path):
    assert Launcher.parse(cmd, tmp_path).submit_command == tuple(shlex.split(submit_command))


@pytest.mark.parametrize(
    "text",
    [
        "partition=cpu\ntime=2:00:00\ninterface=ib0\nmax_jobs_run=9\n",
        "\ufeffpartition = “cpu” # x\r\n\r\n--time='2:00:00'\r\ninterface=ib0\r\nmax-jobs-run=9",
        "default\tpartition=cpu\nexport time=2:00:00\naccount=\ninterface=ib0\nmax_jobs_run=9\n",
    ],
)
def test_site_settings_are_read_from_recipe_conf(text, tmp_path):
    write_file(tmp_path / "conf/slurm.conf", text)
    submit_command = ("sbatch", "--partition", "cpu", "--time", "5")
    assert Launcher.parse("slurm.pl --time 5", tmp_path) == Launcher(
        "slurm", submit_command, "ib0", 9
    )


def test_kaldi_queue_conf_is_supported(tmp_path):
    text = """command qsub -v PATH -cwd
        option mem=* -l ram=$0,virtual=$0
        option mem=0   # nothing
        option max_jobs_run=* -tc $0
        default disk=slow
        option disk=slow -q 'all.q@*'
        option disk=fast -q ssd.q
    """
    write_file(tmp_path / "site.conf", text)
    launcher = Launcher.parse("queue.pl --config site.conf --mem 3G --max-jobs-run 4", tmp_path)
    assert " ".join(launcher.submit_command) == "qsub -v PATH -cwd -q all.q@* -l ram=3G,virtual=3G"
    assert launcher.max_jobs == 4
    with pytest.raises(SyllabaError, match="no line `option disk=tape`"):
        Launcher.parse("queue.pl --config site.conf --disk tape", tmp_path)


@pytest.mark.parametrize(
    ("cmd", "conf", "message"),
    [
        ("slurm.pl --memory 4G", "", "unknown option '--memory'; did you mean '--mem'"),
        ("slurm.pl --mem", "", "--mem needs a value"),
        ("slurm.pl --mem --time 5", "", "--mem needs a value"),
        ("slurm.pl 4G", "", "expected an option such as --mem, not '4G'"),
        ("slurm.pl --max-jobs-run 0", "", "expected a positive integer"),
        ("slurm.pl --config nowhere.conf", "", "nowhere.conf does not exist"),
        ("slurm.pl", "\npartiton=cpu", "slurm.conf:2: .* did you mean 'partition'"),
        ("slurm.pl", "sbatch -p cpu", "slurm.conf:1: expected NAME=VALUE"),
        ("slurm.pl", "account='open", "slurm.conf:1: unclosed quote"),
    ],
)
def test_invalid_cmd_or_conf_is_reported(cmd, conf, message, tmp_path):
    write_file(tmp_path / "conf/slurm.conf", conf)
    with pytest.raises(SyllabaError, match=message):
        Launcher.parse(cmd, tmp_path)
