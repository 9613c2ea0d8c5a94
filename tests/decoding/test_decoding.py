import json
import shutil
from dataclasses import asdict

import numpy as np
import pytest

from helpers import run_command
from kaldi_tools import create_links, parse_table, run_kaldi, write_features
from syllaba.acoustic.description import KALDI_GMM
from syllaba.acoustic.gmm.shards import FEATURE_TABLES
from syllaba.data.datadir import DataDir, read_table
from syllaba.decoding import DEFAULT_CONSTANTS, DecodeOptions
from syllaba.decoding.best_path import LatticeScales, get_best_path
from syllaba.decoding.decode_fmllr import Decoder
from syllaba.decoding.lattice_decoder import LatticeDecoder, compute_scores
from syllaba.scoring.errors import Scorer, sum_counts

BEST_PATHS = "lattice-best-path --acoustic-scale=0.0714 '{}' ark,t:-"


@pytest.fixture
def work_dir(demo, tmp_path):
    model = demo / "exp/tri3"
    create_links(tmp_path, data=demo / "data/test", model=model, lang=demo / "data/lang_main")
    create_links(tmp_path, graph=model / "graph_main", decoded=model / "decode_main_test")
    return tmp_path


def get_best_paths(decode_dir, work_dir):
    return parse_table(
        run_kaldi(BEST_PATHS.format(f"ark:gunzip -c {decode_dir}/lat.1.gz |"), work_dir)
    )


def compute_agreement(first, second):
    assert first.keys() == second.keys()
    return sum(first[name] == second[name] for name in first) / len(first)


def test_gmm_latgen_faster_decodes_with_our_model_and_graph(work_dir):
    write_features(work_dir, transforms="decoded/trans.1")
    expected = run_kaldi(
        "gmm-latgen-faster --acoustic-scale=0.0714 --beam=14 --allow-partial model/final.mdl "
        "graph/HCLG.fst ark:feats.ark ark:/dev/null ark,t:-",
        work_dir,
    )
    assert compute_agreement(parse_table(expected), get_best_paths("decoded", work_dir)) > 0.9
    words = {
        word_id: word
        for word, (word_id,) in parse_table(run_kaldi("cat graph/words.txt", work_dir)).items()
    }
    hypotheses = {
        name: " ".join(map(words.get, word_ids)) for name, word_ids in parse_table(expected).items()
    }
    counts = Scorer("ko", "syllable").score(read_table(work_dir / "data/text"), hypotheses)
    assert sum_counts(list(counts.values())).rate < 10


def test_rescoring_equals_kaldis_two_programs(work_dir):
    run_kaldi(
        """fstproject --project_type=output lang/G.fst >G.fst
        lattice-lmrescore --lm-scale=-1 'ark:gunzip -c decoded/lat.1.gz |' G.fst ark:- |
          lattice-lmrescore-const-arpa ark:- lang/G.carpa ark:rescored.ark""",
        work_dir,
    )
    expected = parse_table(run_kaldi(BEST_PATHS.format("ark:rescored.ark"), work_dir))
    assert (
        compute_agreement(expected, get_best_paths("model/decode_main_test_rescored", work_dir))
        > 0.95
    )


def test_lattices_do_not_depend_on_the_number_of_jobs(work_dir):
    for jobs in (1, 2):
        run_command(
            "steps/decode.py", "--nj", jobs, "model", "graph", "data", f"out{jobs}", cwd=work_dir
        )
    assert (work_dir / "out1/lat.1.gz").read_bytes() == (work_dir / "out2/lat.1.gz").read_bytes()


def test_lattices_that_kaldi_wrote_can_be_tuned(work_dir, demo):
    (work_dir / "kaldi").mkdir()
    run_kaldi(
        "lattice-copy 'ark:gunzip -c decoded/lat.1.gz |' 'ark:| gzip -c >kaldi/lat.1.gz'", work_dir
    )
    shutil.copy(work_dir / "decoded/lat.parts", work_dir / "kaldi")
    for name in ("kaldi", "decoded"):
        options = ("--lang", "ko", "--sets", "dev")
        run_command(
            "steps/tune.py", *options, "lang", "data/text", name, f"{name}_text", cwd=work_dir
        )
    expected, actual = (
        read_table(work_dir / f"{name}_text/dev.txt") for name in ("kaldi", "decoded")
    )
    assert expected == actual
    assert actual.keys() == read_table(work_dir / "data/text").keys()


def test_a_graph_for_another_model_is_refused(work_dir, demo):
    process = run_command(
        "steps/decode.py", demo / "exp/tri2", "graph", "data", "out", cwd=work_dir, status=1
    )
    assert "was made for another model" in process.stderr
    assert not (work_dir / "out").exists()


@pytest.mark.parametrize("seed", range(3))
def test_scores_in_chunks_give_the_same_lattice_as_all_at_once(work_dir, seed):
    loaded = Decoder(work_dir / "model", work_dir / "graph", DecodeOptions())
    data = DataDir.read(work_dir / "data", FEATURE_TABLES)
    (frames,) = loaded.model.read_frames(data, [sorted(data.utt2spk)[seed]])
    scores, results = compute_scores(loaded.model, frames, is_adapted=False), []
    cuts = np.sort(np.random.default_rng(seed).integers(0, len(scores), 6))
    for chunks in ([scores], np.split(scores, cuts)):
        decoder = LatticeDecoder(loaded.model.hmm, loaded.graph, DecodeOptions(), DEFAULT_CONSTANTS)
        frame_count = 0
        for chunk in chunks:
            decoder.accept_scores(chunk)
            frame_count += len(chunk)
            assert len(decoder.get_partial_result().alignment) == frame_count
        lattice = decoder.finalize_lattice()
        best_path = get_best_path(lattice, LatticeScales(1 / DecodeOptions.acoustic_scale, 0))
        assert best_path == decoder.get_partial_result().token_ids != []
        results.append((lattice.NumStates(), decoder.get_partial_result()))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"type": "gmn"}, "unknown model type 'gmn'; did you mean 'gmm'"),
        ({"frameshift": 0.03}, "unknown field 'frameshift'"),
        ({"acoustic_scale": "0.1"}, "acoustic_scale: expected float"),
        ({"parameters": {"fmllr_iterations": 10}}, "missing field 'fmllr_prior_frames'"),
    ],
)
def test_an_invalid_model_description_is_refused(work_dir, demo, change, message):
    model_dir = shutil.copytree(demo / "model/acoustic", work_dir / "described")
    description = asdict(KALDI_GMM) | change
    (model_dir / "acoustic_model.json").write_text(json.dumps(description))
    process = run_command(
        "steps/decode.py", model_dir, "graph", "data", "out", cwd=work_dir, status=1
    )
    assert message in process.stderr
