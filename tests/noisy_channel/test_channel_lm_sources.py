from helpers import write_file
from syllaba.lm.api import evaluate
from syllaba.noisy_channel import ChannelOptions, lm_sources
from syllaba.noisy_channel.alignment import tokenize_lm_sentences
from syllaba.parallel.workers import Workers


def compute_perplexity(sources, heldout, line):
    lm = lm_sources.train_interpolated_lm(
        sources, heldout, "ko", ChannelOptions(), "utf-8", Workers()
    )
    return evaluate(lm, list(tokenize_lm_sentences([line], "ko"))).perplexity


def test_dev_set_downweights_unspaced_lines(tmp_path, monkeypatch):
    spaced, run_on = "할 수 있다", "할수있다"
    sources = {
        "reviews": write_file(tmp_path / "reviews.txt", f"{spaced}\n" * 9 + f"{run_on}\n" * 90)
    }
    assert compute_perplexity(sources, [spaced], spaced) > compute_perplexity(
        sources, [spaced], run_on
    )
    monkeypatch.setattr(lm_sources, "MIN_SPLIT_BYTES", 0)
    assert compute_perplexity(sources, [spaced], spaced) < compute_perplexity(
        sources, [spaced], run_on
    )
    assert compute_perplexity(sources, [run_on], spaced) > compute_perplexity(
        sources, [run_on], run_on
    )


def test_out_of_domain_source_keeps_a_minimum_weight(tmp_path):
    texts = {"near": "가나\n" * 9, "far": "다라\n" * 9, "blank": "\n"}
    sources = {name: write_file(tmp_path / name, text) for name, text in texts.items()}
    assert compute_perplexity(sources, ["가나"], "다라") < 100
