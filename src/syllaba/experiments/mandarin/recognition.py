"""Recognition study: each of the paper's language models, with one acoustic model."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from syllaba.data.datadir import DataDir, Table, read_table
from syllaba.decoding import DecodeOptions
from syllaba.decoding.decode_fmllr import Decoder
from syllaba.decoding.tuning import Tuner
from syllaba.experiments.mandarin.bigrams import tokenize_transcripts
from syllaba.experiments.mandarin.lms import CHARACTERS, CHEATING, MAX_NGRAMS, NO_LM, CandidateLms
from syllaba.experiments.mandarin.paper import ACCURACIES, SMOOTHED, format_verdict
from syllaba.graph.compilation import compile_decoding_graph
from syllaba.graph.grammar import ArpaFiles
from syllaba.languages.base import Language
from syllaba.lexicon import LangOptions
from syllaba.lexicon.dictionary import Dictionary
from syllaba.lexicon.pronunciations import build_decoding_dictionary
from syllaba.lm import api as lm
from syllaba.parallel.workers import Workers, log_info
from syllaba.report.sections import Cell, Section
from syllaba.scoring.errors import ErrorCounts, Scorer, sum_counts
from syllaba.scoring.significance import SIGNIFICANCE_LEVEL, compute_paired_p_value

SYLLABLE, CHARACTER = "toneless_syllable", "char"
# These lattices are never rescored, and a weak LM makes deep lattices very slow to determinise.
MAX_LATTICE_BEAM = 3.5
# Per-utterance error counts, keyed by (LM name, scoring unit).
ErrorsByLm = Mapping[tuple[str, str], Sequence[ErrorCounts]]


@dataclass(frozen=True)
class EvaluationSet:
    data: DataDir
    # A decode dir with the speakers' fMLLR transforms.
    transform_dir: Path | None


@dataclass(frozen=True)
class LmEvaluator:
    model_dir: Path
    training_dictionary: Dictionary
    language: Language
    lang_options: LangOptions
    decode_options: DecodeOptions
    encoding: str
    dev: EvaluationSet
    test: EvaluationSet

    def transcribe(
        self, candidates: CandidateLms, name: str, work_dir: Path, workers: Workers
    ) -> Table:
        """Build a graph, tune on dev and return the test hypotheses. `work_dir` is deleted."""

        def create_directory(directory_name: str) -> Path:
            (work_dir / directory_name).mkdir(parents=True)
            return work_dir / directory_name

        dictionary = build_decoding_dictionary(
            candidates.lexicons[name], self.training_dictionary, self.language
        )
        arpa_path = create_directory("lm") / "lm.arpa"
        lm.write_arpa(candidates.models[name], arpa_path)
        compile_decoding_graph(
            dictionary,
            self.lang_options,
            ArpaFiles(arpa_path),
            self.model_dir,
            lang_dir=work_dir / "lang",
            graph_dir=work_dir / "graph",
            encoding=self.encoding,
        )
        beam = min(self.decode_options.lattice_beam, MAX_LATTICE_BEAM)
        options = replace(self.decode_options, lattice_beam=beam)
        decoder = Decoder(self.model_dir, work_dir / "graph", options)
        lattices = {}
        for set_name, evaluation_set in (("dev", self.dev), ("test", self.test)):
            lattices[set_name], scratch_dir = (
                create_directory(set_name),
                create_directory(f"{set_name}_scratch"),
            )
            decoder.decode_data_dir(
                evaluation_set.data,
                lattices[set_name],
                scratch_dir,
                workers,
                evaluation_set.transform_dir,
            )
        tuner = Tuner(work_dir / "lang", Scorer("zh", SYLLABLE if name == NO_LM else CHARACTER))
        tuner.write_system(self.dev.data.text, lattices, create_directory("system"), workers)
        hypotheses = read_table(work_dir / "system/test.txt")
        shutil.rmtree(work_dir)
        return hypotheses


def build_recognition_section(
    evaluator: LmEvaluator, candidates: CandidateLms, scratch_dir: Path, workers: Workers
) -> Section:
    references = evaluator.test.data.text
    errors: dict[tuple[str, str], Sequence[ErrorCounts]] = {}
    table: list[Sequence[Cell]] = [
        ("LM", "units", "OOV %", "perplexity", "syllable %", "character %", "paper's")
    ]
    for index, (name, model) in enumerate(candidates.models.items()):
        log_info(f"  {name}")
        hypotheses = evaluator.transcribe(candidates, name, scratch_dir / str(index), workers)
        for unit in (SYLLABLE, CHARACTER):
            errors[name, unit] = list(Scorer("zh", unit).score(references, hypotheses).values())
        row: list[Cell] = ["", "", compute_accuracy(errors[name, SYLLABLE]), ""]
        if name != NO_LM:
            evaluation = lm.evaluate(
                model, tokenize_transcripts(references), characters=name == CHARACTERS
            )
            row = [
                evaluation.oov,
                evaluation.word_perplexity,
                row[2],
                compute_accuracy(errors[name, CHARACTER]),
            ]
        paper_accuracies = " / ".join(f"{value:.2f}" for value in ACCURACIES[name] if value)
        table.append((name, len(candidates.lexicons[name]), *row, paper_accuracies))
    interpolation_note = (
        f"the interpolated one adds the most frequent words of {candidates.near_source}, the "
        "source with the lowest perplexity on dev"
        if candidates.near_source
        else "the interpolated one is skipped, since there is no source to interpolate"
    )
    method = (
        f"Accuracy (100 minus the error rate) on {len(references):,} test utterances, with "
        f"weights tuned on {len(evaluator.dev.data.text):,} of dev. Syllables are toneless, and "
        "perplexity is per word. Each LM has its own graph; the acoustic model and the fMLLR "
        "transforms are the main system's. With no LM, all syllables are equally likely. The "
        "character and word bigrams use simple backoff on the training transcripts, the smoothed "
        f"one uses {SMOOTHED}, and {interpolation_note}. Each keeps at most {MAX_NGRAMS:,} bigrams."
    )
    warning = (
        "The cheating bigram is trained on the dev and test transcripts. It is an upper bound, not "
        "a result, and no system of the recipe uses it."
    )
    paragraphs = [method, warning, *format_findings(list(candidates.models), errors)]
    return Section("Study: recognition with each LM", paragraphs, table)


def compute_accuracy(errors: Sequence[ErrorCounts]) -> float:
    return 100 - sum_counts(errors).rate


def format_findings(names: Sequence[str], errors: ErrorsByLm) -> Iterator[str]:
    """Compare consecutive LMs; in the paper, each is more accurate than the previous one."""
    display_names = {NO_LM: NO_LM, CHEATING: "the cheating bigram"}
    for before, after in pairwise(names):
        unit, noun = (SYLLABLE, "syllable") if before == NO_LM else (CHARACTER, "character")
        errors_before, errors_after = errors[before, unit], errors[after, unit]
        gain, p_value = (
            compute_accuracy(errors_after) - compute_accuracy(errors_before),
            compute_paired_p_value(errors_before, errors_after),
        )
        better_name, worse_name = (
            display_names.get(name, f"the {name.removesuffix(' bigram')} bigram")
            for name in (after, before)
        )
        claim = f"{better_name} beats {worse_name}"
        evidence = f"{noun} accuracy changes by {gain:+.1f} points (paired test, p = {p_value:.4f})"
        if p_value < SIGNIFICANCE_LEVEL:
            yield format_verdict(gain > 0, claim, evidence)
        else:
            yield f"Too close to confirm or refute the paper's finding that {claim}: {evidence}."
