import json
import subprocess
import sys

import numpy as np

from helpers import run_command
from syllaba.acoustic.neural.mlp import Network


def test_training_is_independent_of_job_count_and_decodes(demo, tmp_path):
    inputs = demo / "data/train", demo / "data/lang", demo / "exp/tri3"
    for job_count in (1, 2):
        options = "--epochs", 6, "--layers", 1, "--width", 64, "--nj", job_count
        run_command("steps/train_network.py", *options, *inputs, tmp_path / str(job_count))
    first, second = (Network.read(tmp_path / f"{count}/network.npz") for count in (1, 2))
    assert all(map(np.array_equal, first.layers, second.layers))

    graph, test = demo / "exp/tri3/graph_main", demo / "data/test"
    run_command("steps/decode.py", tmp_path / "1", graph, test, tmp_path / "decoded")
    gmm_lattices = demo / "exp/tri3/decode_main_test/lat.1.gz"
    assert (tmp_path / "decoded/lat.1.gz").read_bytes() != gmm_lattices.read_bytes()
    unit = "--lang", "ko", "--unit", "syllable"
    directories = tmp_path / "decoded", tmp_path / "text"
    run_command("steps/tune.py", *unit, "--sets", "test", graph, test / "text", *directories)
    scored = run_command(
        "steps/score.py", *unit, "--json", test / "text", tmp_path / "text/test.txt"
    )
    assert json.loads(scored.stdout)["rate"] < 10


def test_gmm_and_mlp_inference_do_not_import_torch():
    modules = "syllaba.acoustic.gmm.acoustic_model, syllaba.acoustic.neural.options"
    program = f"import sys, {modules}; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
