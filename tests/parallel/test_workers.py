import random

import pytest

from syllaba.parallel.queue_config import Launcher
from syllaba.parallel.workers import MAX_BATCH_SIZE, Workers


@pytest.mark.parametrize("jobs", [1, 2])
def test_map_preserves_item_order(jobs):
    rng = random.Random(0)
    with Workers(jobs) as workers:
        for size in (0, 1, 2, 7, 100, 500):
            items = [rng.randint(-99, 99) for _ in range(size)]
            assert list(workers.map(abs, items)) == list(map(abs, items))
            nested = workers.map(str, workers.map(abs, iter(items)))
            assert list(nested) == [str(abs(item)) for item in items]


def test_pending_items_are_bounded():
    consumed_count = 0

    def generate_items():
        nonlocal consumed_count
        while consumed_count < 5000:
            yield (consumed_count := consumed_count + 1)

    with Workers(2) as workers:
        assert (
            max(
                consumed_count - completed_count
                for completed_count in workers.map(abs, generate_items())
            )
            <= 7 * MAX_BATCH_SIZE
        )


@pytest.mark.parametrize(
    ("nj", "cmd", "jobs"),
    [
        (0, "slurm.pl", 16),
        (80, "slurm.pl", 80),
        (80, "slurm.pl --max-jobs-run 30", 30),
        (8, "slurm.pl --max-jobs-run 30", 8),
        (0, "slurm.pl --max-jobs-run 30", 30),
        (8, "run.pl --max-jobs-run 1", 1),
    ],
)
def test_job_count_is_minimum_of_limits(nj, cmd, jobs):
    assert Workers(nj, Launcher.parse(cmd)).jobs == jobs
