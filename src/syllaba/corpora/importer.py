"""Import of a corpus in any layout as train, dev and test sets with normalised transcripts."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from syllaba.core.errors import ErrorCollector, SyllabaError
from syllaba.corpora import ImportOptions
from syllaba.corpora.loader import Corpus, read_corpus
from syllaba.corpora.skipped import report_skipped
from syllaba.data.datadir import HELDOUT_TABLE, DataDir, combine_data_dirs
from syllaba.data.sorting import ensure_kaldi_order
from syllaba.languages.base import Language
from syllaba.parallel.workers import log_info

HELDOUT_FRACTION = 0.08
MAX_HELDOUT_UTTERANCES = 2000
NO_WORDS_MESSAGE = "no transcript holds a word of the language; check --lang"


def import_corpus(
    root: Path, output_dir: Path, language: Language, options: ImportOptions, encoding: str
) -> None:
    with ErrorCollector() as errors:
        corpus = read_corpus(root, options, encoding, errors)
    groups = {"test": options.test_groups, "dev": options.dev_groups}
    # Named groups are moved first, so that none of them is sampled for the other set.
    for name in sorted(groups, key=lambda name: not groups[name]):
        if groups[name] or (name not in corpus.sets and name in ("dev", *options.test_sets)):
            _hold_out_set(corpus, name, groups[name])
    set_names = dict.fromkeys(("train", "dev", *options.test_sets))
    report_skipped("sets that are not in test_sets", corpus.sets.keys() - set_names.keys())
    for name in set_names:
        data = _normalise_transcripts(corpus.sets[name], language, name)
        ordered = ensure_kaldi_order(data)
        ordered.write(output_dir / name)
        speakers = "unknown" if data.has_unknown_speakers else len(data.group_by_speaker())
        note = "" if ordered is data else "; ids now start with the speaker, for Kaldi's sort order"
        log_info(f"  {name}: {len(data.utt2spk)} utterances, {speakers} speakers{note}")


def _mark_heldout(data: DataDir, value: str) -> DataDir:
    marks = dict.fromkeys(data.utt2spk, value)
    return DataDir({**data.tables, HELDOUT_TABLE: marks})


def _hold_out_set(corpus: Corpus, name: str, groups: Sequence[str]) -> None:
    """Move `groups` (speakers or talks), or else a fixed sample, from train to the set `name`."""
    sets, train, selected_groups = corpus.sets, corpus.sets["train"], set(groups)
    if groups:
        moved = {
            utterance
            for utterance, speaker in train.utt2spk.items()
            if {speaker, corpus.groups.get(utterance)} & selected_groups
        }
    else:
        # An untranscribed utterance cannot be scored.
        transcribed = train.select_utterances(key for key, text in train.text.items() if text)
        moved = _sample_utterances(transcribed if transcribed.text else train, name)
    if len(moved) == len(train.utt2spk):
        raise SyllabaError(f"nothing is left for training once {name} is held out")
    if not moved:
        raise SyllabaError(f"all that {name}_groups names is held out already")
    existing = [_mark_heldout(sets[name], "false")] if name in sets else []
    sets[name] = combine_data_dirs(
        [_mark_heldout(train.select_utterances(moved), "true"), *existing]
    )
    sets["train"] = train.select_utterances(train.utt2spk.keys() - moved)


def _hash_id(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _sample_utterances(data: DataDir, set_name: str) -> set[str]:
    spk2utt = data.group_by_speaker()
    target_count = min(HELDOUT_FRACTION * len(data.utt2spk), MAX_HELDOUT_UTTERANCES)
    selected: set[str] = set()
    # A speaker with more than target_count utterances is taken last.
    for speaker in sorted(spk2utt, key=lambda s: (len(spk2utt[s]) > target_count, _hash_id(s))):
        if len(selected) < target_count and 2 * len(spk2utt[speaker]) <= len(data.utt2spk):
            selected.update(spk2utt[speaker])
    if 2 * len(selected) >= target_count:
        return selected
    log_info(f"  too few speakers to hold any out: {set_name} shares its speakers with train")
    return set(sorted(data.utt2spk, key=_hash_id)[: max(round(target_count), 1)])


def _normalise_transcripts(data: DataDir, language: Language, set_name: str) -> DataDir:
    text = {utterance: " ".join(language.tokenize(line)) for utterance, line in data.text.items()}
    empty_utterances = {utterance for utterance, words in text.items() if not words}
    if len(empty_utterances) == len(text):
        raise SyllabaError(f"{set_name}: {NO_WORDS_MESSAGE}")
    data = DataDir({**data.tables, "text": text})
    if set_name == "train" and empty_utterances:
        report_skipped("training utterances with no words", empty_utterances)
        return data.select_utterances(text.keys() - empty_utterances)
    return data
