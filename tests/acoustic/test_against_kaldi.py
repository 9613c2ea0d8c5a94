"""Compares each NumPy accumulator with the Kaldi program that it replaces."""

import numpy as np
import pytest

from kaldi_tools import create_links, parse_numbers, run_kaldi, write_features
from syllaba.acoustic.gmm import fmllr
from syllaba.acoustic.gmm.accumulators import accumulate_stats, serialize_accumulators
from syllaba.acoustic.gmm.alignment import import_alignments
from syllaba.acoustic.gmm.fmllr import estimate_fmllr
from syllaba.acoustic.gmm.model import GmmHmm
from syllaba.acoustic.gmm.shards import TrainingState, create_shards, store_frames
from syllaba.acoustic.gmm.train import read_training_data
from syllaba.acoustic.gmm.transforms import estimate_lda, estimate_mllt
from syllaba.acoustic.gmm.tree import write_tree_stats
from syllaba.features.pipeline import FeaturePipeline
from syllaba.kaldi.formats import read_matrices, read_matrix, write_binary
from syllaba.parallel.workers import Workers

SILENCE = [1, 2]


@pytest.fixture(scope="module")
def aligned_model(demo, tmp_path_factory):
    """The demo's LDA+MLLT model and its alignments: as shards, and as Kaldi's archives."""
    work_dir, model = tmp_path_factory.mktemp("trained"), demo / "exp/tri2"
    create_links(work_dir, data=demo / "data/train", model=model)
    write_features(work_dir)
    run_kaldi(
        """gunzip -c model/ali.1.gz >ali.ark
        ali-to-post ark:ali.ark ark:- | weight-silence-post 0 1:2 model/final.mdl ark:- ark:post.ark
        """,
        work_dir,
    )
    shards = create_shards(read_training_data(demo / "data/train"), work_dir, 10_000)
    store_frames(shards, FeaturePipeline.read(model), Workers())
    import_alignments(model, "final", shards)
    return work_dir, TrainingState(model / "final.mdl", "final"), shards


def test_batched_statistics_equal_gmm_acc_stats_ali(aligned_model):
    work_dir, training_state, shards = aligned_model
    stats = accumulate_stats(training_state, shards, Workers())
    run_kaldi("gmm-acc-stats-ali model/final.mdl ark:feats.ark ark:ali.ark kaldi.acc", work_dir)
    counts = stats.transition_counts
    header = b"DV \4" + len(counts).to_bytes(4, "little") + counts.tobytes()
    gaussians = GmmHmm(training_state.model_path).gaussians
    write_binary(work_dir / "our.acc", header + serialize_accumulators(stats, gaussians))
    actual, expected = (
        parse_numbers(run_kaldi(f"gmm-sum-accs --binary=false - {name}.acc", work_dir))
        for name in ("our", "kaldi")
    )
    assert len(expected) > 50_000
    np.testing.assert_allclose(actual, expected, rtol=2e-3, atol=0.02)


def test_batched_likelihoods_equal_gmm_compute_likes(aligned_model):
    work_dir, training_state, _ = aligned_model
    run_kaldi(
        """subset-feats --n=1 ark:feats.ark ark:first.ark
        gmm-compute-likes model/final.mdl ark:first.ark ark:likes.ark""",
        work_dir,
    )
    (frames,), (expected,) = (
        read_matrices([work_dir / n]).values() for n in ("first.ark", "likes.ark")
    )
    actual = GmmHmm(training_state.model_path).gaussians.compute_log_likelihoods(frames)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=0.01)


@pytest.mark.parametrize("width", [1, 3, 5])
def test_tree_statistics_equal_acc_tree_stats(aligned_model, demo, width):
    work_dir, training_state, shards = aligned_model
    write_tree_stats(
        training_state, shards, demo / "data/lang", width, work_dir / "our.treeacc", Workers()
    )
    run_kaldi(
        f"acc-tree-stats --ci-phones=1:2 --context-width={width} --central-position={width // 2} "
        "model/final.mdl ark:feats.ark ark:ali.ark kaldi.treeacc",
        work_dir,
    )
    actual, expected = (
        parse_numbers(run_kaldi(f"sum-tree-stats --binary=false - {name}.treeacc", work_dir))
        for name in ("our", "kaldi")
    )
    np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=0.01)


def test_lda_equals_est_lda(aligned_model):
    work_dir, training_state, shards = aligned_model
    actual = estimate_lda(training_state, shards, FeaturePipeline((1, 1)), 10, SILENCE, Workers())
    run_kaldi(
        """apply-cmvn --utt2spk=ark:data/utt2spk scp:data/cmvn.scp scp:data/feats.scp ark:- |
          splice-feats --left-context=1 --right-context=1 ark:- ark:- |
          acc-lda model/final.mdl ark:- ark:post.ark lda.acc
        est-lda --dim=10 lda.mat lda.acc""",
        work_dir,
    )
    expected = read_matrix(work_dir / "lda.mat")
    signs = np.sign((actual * expected).sum(axis=1, keepdims=True))
    np.testing.assert_allclose(actual * signs, expected, atol=1e-3)


def test_mllt_equals_est_mllt(aligned_model):
    work_dir, training_state, shards = aligned_model
    run_kaldi(
        """gmm-acc-mllt --rand-prune=0 model/final.mdl ark:feats.ark ark:post.ark mllt.acc
        est-mllt mllt.mat mllt.acc""",
        work_dir,
    )
    actual = estimate_mllt(training_state, shards, SILENCE, Workers())
    np.testing.assert_allclose(actual, read_matrix(work_dir / "mllt.mat"), atol=2e-3)


def test_fmllr_with_no_prior_equals_gmm_est_fmllr(aligned_model, monkeypatch):
    monkeypatch.setattr(fmllr, "FMLLR_PRIOR_FRAMES", 0)
    work_dir, training_state, shards = aligned_model
    estimate_fmllr(training_state, shards, SILENCE, work_dir / "transforms.npy", Workers())
    run_kaldi(
        "gmm-est-fmllr --fmllr-num-iters=10 --spk2utt=ark:data/spk2utt model/final.mdl "
        "ark:feats.ark ark:post.ark ark:trans.ark",
        work_dir,
    )
    expected = np.array(list(read_matrices([work_dir / "trans.ark"]).values()))
    np.testing.assert_allclose(np.load(work_dir / "transforms.npy"), expected, atol=5e-3)


def test_fmllr_is_identity_for_speaker_without_speech(aligned_model):
    """With no statistics, the prior must give the identity transform."""
    work_dir, training_state, shards = aligned_model
    for shard in shards:
        shard.save_alignment("none", {})
    estimate_fmllr(
        TrainingState(training_state.model_path, "none"),
        shards,
        SILENCE,
        work_dir / "none.npy",
        Workers(),
    )
    for matrix in np.load(work_dir / "none.npy"):
        np.testing.assert_allclose(matrix, np.eye(*matrix.shape), atol=1e-3)
