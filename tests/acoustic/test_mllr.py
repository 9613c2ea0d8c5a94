import numpy as np

from syllaba.acoustic.gmm.mllr import apply_mllr, build_regression_classes


def test_known_transform_is_recovered_for_unseen_gaussians():
    rng = np.random.default_rng(0)
    means, variances = rng.normal(0, 3, (200, 5)), rng.uniform(0.5, 2, (200, 5))
    true_means = means @ (np.eye(5) + rng.normal(0, 0.3, (5, 5))) + rng.normal(0, 2, 5)
    true_variances = variances * rng.uniform(0.5, 2, 5)
    frames = rng.normal(true_means, np.sqrt(true_variances), (300, 200, 5))
    gaussian_stats = np.column_stack(
        [np.full(200, 300), frames.sum(axis=0), (frames**2).sum(axis=0)]
    )
    gaussian_stats[150:] = 0
    adapted_means, adapted_variances = apply_mllr(means, variances, gaussian_stats)
    np.testing.assert_allclose(adapted_means, true_means, atol=0.06)
    np.testing.assert_allclose(adapted_variances, true_variances, rtol=0.03)


def test_zero_stats_give_identity_transform():
    rng = np.random.default_rng(0)
    means, variances = rng.normal(0, 3, (3, 5)), rng.uniform(0.5, 2, (3, 5))
    adapted_means, adapted_variances = apply_mllr(means, variances, np.zeros((3, 11)))
    np.testing.assert_allclose([adapted_means, adapted_variances], [means, variances])


def test_regression_classes_partition_gaussians_with_min_frames():
    rng = np.random.default_rng(0)
    for _ in range(20):
        points, counts = rng.normal(size=(300, 4)), rng.exponential(30, 300).round()
        classes = list(build_regression_classes(np.arange(300), points, counts, 800))
        assert len(classes) >= 4
        assert sorted(np.concatenate(classes)) == list(range(300))
        assert min(counts[members].sum() for members in classes) >= 800
