"""Validating all of a recipe's input before any work is done on it."""

import io
import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from syllaba.core.errors import ErrorCollector, SyllabaError, format_truncated_list
from syllaba.core.logging import write_to_log
from syllaba.core.textfile import write_lines
from syllaba.corpora import ImportOptions
from syllaba.corpora.importer import NO_WORDS_MESSAGE
from syllaba.corpora.loader import read_corpus
from syllaba.data.audio import MAX_UTTERANCE_SECONDS, TOO_LONG_MESSAGE, UnusableAudio, probe_audio
from syllaba.data.datadir import DataDir, Table
from syllaba.data.transcripts.reader import read_sentence_blocks
from syllaba.data.validation import MAX_UNUSABLE_FRACTION, is_outside_recording
from syllaba.features import select_sample_rate
from syllaba.languages import load_language
from syllaba.lexicon import LexiconOptions
from syllaba.lexicon.dictionary import NOISE, SILENCE, read_phone_lines
from syllaba.lexicon.pronunciations import load_user_lexicon
from syllaba.lexicon.variants.rules import read_rules
from syllaba.parallel.workers import Workers, log_info
from syllaba.recipe import SystemFiles
from syllaba.recipe.input_protection import RunOutputs
from syllaba.text.sources import find_sources

UTTERANCES_PER_TASK = 200


@dataclass
class AudioFindings:
    errors: list[str] = field(default_factory=list)
    # By utterance: why its audio is unusable.
    unusable: Table = field(default_factory=dict)
    sample_rates: set[int] = field(default_factory=set)


class InputValidator:
    """Collects the errors of each input, which `write_results` raises together."""

    def __init__(self, lang: str, encoding: str, run_outputs: RunOutputs | None) -> None:
        self._lang, self._encoding, self._run_outputs = lang, encoding, run_outputs
        self._errors: dict[str, ErrorCollector] = {}
        self._unusable: Table = {}
        self._train_sample_rates: set[int] = set()

    def _get_errors(self, section: str) -> ErrorCollector:
        return self._errors.setdefault(section, ErrorCollector())

    def check_corpus(self, root: Path, options: ImportOptions, workers: Workers) -> None:
        errors = self._get_errors("corpus")
        # The import prints the layout's warnings.
        with redirect_stderr(io.StringIO()):
            sets = read_corpus(root, options, self._encoding, errors).sets
        language = load_language(self._lang)
        for name in dict.fromkeys(("train", "dev", *options.test_sets)):
            if data := sets.get(name):
                if not any(map(language.normalise, data.text.values())):
                    errors.messages.append(f"{name}: {NO_WORDS_MESSAGE}")
                self._check_audio(name, data, workers)

    def _check_audio(self, name: str, data: DataDir, workers: Workers) -> None:
        errors = self._get_errors("audio").messages
        if self._run_outputs:
            paths = chain.from_iterable(map(_list_entry_files, data.tables["wav.scp"].values()))
            errors += filter(None, map(self._run_outputs.find_file_overlap, paths))
        unusable: Table = {}
        batches = list(data.iterate_batches(UTTERANCES_PER_TASK))
        for findings in workers.map(_probe_batch, batches, f"{name} audio"):
            errors += findings.errors
            unusable |= findings.unusable
            if name == "train":
                self._train_sample_rates |= findings.sample_rates
        if len(unusable) > MAX_UNUSABLE_FRACTION * len(data.utt2spk):
            errors += [f"most of the audio of {name} is unusable:", *unusable.values()]
        else:
            self._unusable |= unusable

    def check_text(self, text: Path) -> None:
        language, errors, has_words = load_language(self._lang), self._get_errors("LM text"), False
        for path in chain.from_iterable(find_sources(text).values()):
            with errors.collect_errors():
                for block in read_sentence_blocks(path, self._encoding):
                    has_words = has_words or any(map(language.normalise, block.split("\n")))
        if not (has_words or errors.messages):
            errors.messages.append(f"{text} holds no word of the language; check --text and --lang")

    def check_system_files(self, files: SystemFiles) -> None:
        encoding = self._encoding
        with self._get_errors("overrides").collect_errors():
            load_language(self._lang, files.phones, files.overrides, encoding)
        phones: list[str] = []
        with self._get_errors("lexicon").collect_errors():
            language = load_language(self._lang, files.phones)
            phones = list(chain(*language.phone_set().groups))
            if not (phones or files.lexicon):
                raise SyllabaError(f"the language {self._lang} needs --lexicon; or check --lang")
            lexicon = load_user_lexicon(language, LexiconOptions(files.lexicon), encoding)
            lexicon_phones = {phone for variants in lexicon.values() for phone in chain(*variants)}
            phones = phones or sorted(lexicon_phones - {SILENCE, NOISE})
        if phones and files.questions:
            with self._get_errors("tree questions").collect_errors():
                list(read_phone_lines(files.questions, encoding, {*phones, SILENCE, NOISE}))
        if phones and files.variant_rules:
            with self._get_errors("variant rules").collect_errors():
                read_rules(
                    files.variant_rules, files.variants, phones, language.normalise, encoding
                )

    def check_arpa(self, path: Path) -> None:
        from syllaba.lm.arpa import read_arpa

        with self._get_errors("ARPA").collect_errors():
            read_arpa(path, self._encoding)

    def write_results(self, output_dir: Path) -> None:
        """Raise all errors as one. Unusable audio is listed, but does not stop the recipe."""
        unusable = [f"{name}: {reason}" for name, reason in self._unusable.items()]
        if unusable:
            listing = format_truncated_list(unusable, "\n    ")
            log_info(
                f"  unusable audio, excluded from training or scored as errors:\n    {listing}"
            )
        write_lines(output_dir / "unusable_audio.txt", unusable)
        # Systems may share a file, so an error may repeat.
        sections = {
            section: list(dict.fromkeys(errors.messages))
            for section, errors in self._errors.items()
            if errors.messages
        }
        if count := sum(map(len, sections.values())):
            truncated = _format_sections(sections, format_truncated_list)
            complete = _format_sections(sections, lambda items, separator: separator.join(items))
            if truncated != complete:
                write_to_log(f"{complete}\n\n")
            noun = "error" if count == 1 else "errors"
            raise SyllabaError(f"input validation failed with {count} {noun}\n{truncated}")
        write_lines(output_dir / "sample_rate", [str(select_sample_rate(self._train_sample_rates))])


def _format_sections(
    sections: Mapping[str, list[str]], join: Callable[[Sequence[str], str], str]
) -> str:
    indent = "\n    "
    return "\n".join(f"  {name}:{indent}{join(items, indent)}" for name, items in sections.items())


def _list_entry_files(entry: str) -> list[str]:
    """Return the file of a wav.scp entry, or the files that its command names."""
    if not entry.endswith("|"):
        return [entry]
    with suppress(ValueError):
        return list(filter(os.path.isfile, shlex.split(entry[:-1])))
    return []


def _probe_batch(data: DataDir) -> AudioFindings:
    findings = AudioFindings()
    for recording, utterances in data.group_by_recording().items():
        entry = data.tables["wav.scp"][recording]
        try:
            audio = probe_audio(entry)
            findings.sample_rates.add(audio.sample_rate)
            findings.errors += _check_durations(data, utterances, entry, audio.duration)
        except UnusableAudio as error:
            findings.unusable |= dict.fromkeys(utterances, f"{entry}: {error}")
        except SyllabaError as error:
            findings.errors.append(f"{recording}: {error}")
    return findings


def _check_durations(
    data: DataDir, utterances: list[str], entry: str, duration: float
) -> Iterator[str]:
    for name in utterances:
        segment = data.get_segment(name)
        # The segments of a plain file were checked with the tables.
        if entry.endswith("|") and is_outside_recording(segment, duration):
            yield f"{name} lies outside its recording of {duration:.2f} s"
        elif (segment.end or duration) - segment.start > MAX_UTTERANCE_SECONDS:
            yield f"{name}: {entry}: {TOO_LONG_MESSAGE}"
