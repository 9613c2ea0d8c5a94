"""A recipe's two LMs: a small one for the decoding graph, and a large one for rescoring."""

import json
import operator
from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from syllaba.core.errors import SyllabaError, format_truncated_list
from syllaba.lm.arpa import read_arpa, write_arpa
from syllaba.lm.interpolation import compute_token_scores, interpolate, run_weight_em
from syllaba.lm.model import Model
from syllaba.lm.options import BuildOptions, TrainOptions, VocabularyOptions
from syllaba.lm.pruning import check_ngram_limit, prune, restrict
from syllaba.lm.text import Corpus, NoWordsError, read_sentences
from syllaba.lm.training import load_into_memory, train_corpus
from syllaba.lm.vocabulary import SPECIAL_WORDS, read_vocabulary
from syllaba.parallel.workers import log_info

# A model with a lower weight costs as much to merge, and has no measurable effect.
MIN_WEIGHT = 0.002
# Minimum ratio of a pool's size to that of its largest source; below it, the pool is redundant.
MIN_POOL_GROWTH = 1.25
Sentences = Sequence[Sequence[str]]
Summary = dict[str, Any]


def build_lms(
    units_dir: Path,
    output_dir: Path,
    training: TrainOptions,
    options: BuildOptions,
    user_arpa: Path | None,
    encoding: str,
    scratch: Path,
) -> None:
    """Write first_pass.arpa, rescoring.arpa and summary.json. `encoding` is that of `user_arpa`."""
    vocabulary = read_vocabulary(units_dir / "vocabulary.txt")
    heldout = read_sentences(units_dir / "heldout.txt", is_plain=True)
    if user_arpa:
        model, summary = _read_user_lm(user_arpa, encoding, vocabulary, options.max_lost_mass)
    else:
        for limit in (options.first_pass_ngrams, options.rescoring_ngrams):
            check_ngram_limit(limit, len(vocabulary) + len(SPECIAL_WORDS))
        sources = _read_sources(units_dir / "sources", vocabulary, scratch)
        model, summary = _train_mixture(sources, heldout, training, scratch)
    summary["unpruned"] = _summarise_model(model, heldout)
    for name, limit, order in [
        ("rescoring", options.rescoring_ngrams, 0),
        ("first_pass", options.first_pass_ngrams, options.first_pass_order),
    ]:
        full_size, model = sum(model.sizes), prune(model, limit, max_order=order)
        if user_arpa and name == "rescoring" and sum(model.sizes) < full_size:
            log_info(
                f"  {user_arpa} has {full_size:,} n-grams and was pruned to {limit:,}; raise "
                "--rescoring-ngrams (lm_rescoring_ngrams in a conf file) to use all"
            )
        write_arpa(model, output_dir / f"{name}.arpa")
        summary[name] = _summarise_model(model, heldout)
        perplexity = summary[name]["perplexity"]
        log_info(
            f"  {name}.arpa: {sum(model.sizes):,} n-grams, held-out perplexity {perplexity:.1f}"
        )
    report = json.dumps(summary, indent=2, ensure_ascii=False)
    (output_dir / "summary.json").write_text(report + "\n", encoding="utf-8")


def _summarise_model(model: Model, heldout: Sentences) -> Summary:
    scores = compute_token_scores(model, heldout)
    in_vocabulary = scores[scores > 0]
    return {
        "ngrams": model.sizes,
        "perplexity": round(float(np.exp(-np.log(in_vocabulary).mean())), 3),
        "oov": round(100 * (len(scores) - len(in_vocabulary)) / (len(scores) - len(heldout)), 3),
    }


def _read_sources(directory: Path, vocabulary: list[str], scratch: Path) -> dict[str, Corpus]:
    sources = {}
    for path in sorted(directory.glob("*.txt")):
        try:
            sources[path.stem] = Corpus(
                path, vocabulary, VocabularyOptions(), "utf-8", scratch, is_plain=True
            )
        except NoWordsError:
            log_info(f"  {path.stem}: no words; skipped")
    if not sources:
        raise SyllabaError(f"{directory} holds no NAME.txt with words in it")
    return sources


def _train_mixture(
    sources: Mapping[str, Corpus], heldout: Sentences, options: TrainOptions, scratch: Path
) -> tuple[Model, Summary]:
    """Interpolate a model of each source and models of pooled sources, which are less sparse."""
    models: dict[tuple[str, ...], Model] = {}
    scores = []

    def add_model(*names: str) -> None:
        corpus = reduce(operator.add, (sources[name] for name in names))
        models[names] = load_into_memory(train_corpus(corpus, options, scratch))
        scores.append(compute_token_scores(models[names], heldout))

    for name in sources:
        add_model(name)
    source_weights = run_weight_em(scores)
    in_domain_sources = [
        name
        for name, weight in zip(sources, source_weights, strict=True)
        if weight * len(sources) > 1
    ]
    for pool in dict.fromkeys([tuple(in_domain_sources), tuple(sources)]):
        sizes = [sources[name].tokens for name in pool]
        if sizes and sum(sizes) >= MIN_POOL_GROWTH * max(sizes):
            add_model(*pool)
    weights = [weight * (weight >= MIN_WEIGHT) for weight in run_weight_em(scores)]
    summary: Summary = {"sources": {}, "pools": []}
    for (names, model), weight in zip(models.items(), weights, strict=True):
        model_summary = _summarise_model(model, heldout) | {
            "tokens": sum(sources[name].tokens for name in names),
            "weight": round(weight / sum(weights), 6),
        }
        if len(names) == 1:
            summary["sources"][names[0]] = model_summary
        else:
            summary["pools"].append({"sources": names, **model_summary})
        title = "all sources" if len(names) == len(sources) > 1 else " + ".join(names)
        log_info(
            f"  {title}: {model_summary['tokens']:,} tokens, "
            f"perplexity {model_summary['perplexity']:.1f}, weight {model_summary['weight']:.3f}"
        )
    return interpolate(list(models.values()), weights), summary


def _read_user_lm(
    arpa: Path, encoding: str, vocabulary: list[str], max_lost_mass: float
) -> tuple[Model, Summary]:
    model, allowed_words = read_arpa(arpa, encoding), {*vocabulary, *SPECIAL_WORDS}
    unigrams = model.probabilities[0] / model.probabilities[0].sum(dtype=float)
    ranked = np.argsort(-unigrams, kind="stable").tolist()
    removed_ids = [word_id for word_id in ranked if model.words[word_id] not in allowed_words]
    mass = 100 * float(unigrams[removed_ids].sum())
    if removed_ids:
        message = (
            f"the lexicon lacks {len(removed_ids)} words of {arpa}, with {mass:.2f}% of its "
            "probability mass: "
            f"{format_truncated_list([model.words[word_id] for word_id in removed_ids])}"
        )
        if mass > max_lost_mass:
            raise SyllabaError(
                f"{message}. Check that the LM and the lexicon use the same units, "
                "or raise --max-lost-mass (lm_max_lost_mass in a conf file)"
            )
        log_info(f"  {message}")
    summary = {
        "sources": {},
        "pools": [],
        "removed": {"words": len(removed_ids), "mass": round(mass, 4)},
    }
    return restrict(model, vocabulary), summary
