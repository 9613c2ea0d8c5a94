"""Reading a corpus in any layout as data dirs, with unnormalised transcripts."""

import importlib
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from syllaba.core.errors import ErrorCollector, SyllabaError, format_unknown_name
from syllaba.corpora import SUBSETS, Clip, ImportOptions
from syllaba.corpora.clips import build_data_dirs
from syllaba.corpora.layouts.ksponspeech import find_transcript_lists
from syllaba.corpora.manifests.discovery import find_manifests
from syllaba.corpora.skipped import report_skipped
from syllaba.corpora.splits import assign_sets, classify_split
from syllaba.data.datadir import FEATURE_TABLES, DataDir, combine_data_dirs
from syllaba.data.validation import validate_data_dir
from syllaba.parallel.workers import log_info

DATA_DIR_MARKERS = ("wav.scp", "utt2spk")


@dataclass
class Corpus:
    sets: dict[str, DataDir] = field(default_factory=dict)
    # By utterance id: what dev_groups and test_groups may name besides the speaker.
    groups: dict[str, str] = field(default_factory=dict)


def read_corpus(
    root: Path, options: ImportOptions, encoding: str, errors: ErrorCollector
) -> Corpus:
    """Return the valid part of the corpus, so that the caller can validate it further."""
    initial_error_count = len(errors.messages)
    layout_name = _identify_layout(root, encoding) if options.layout == "auto" else options.layout
    if layout_name == "kaldi":
        corpus = Corpus(_read_kaldi_sets(root, options, encoding, errors))
    else:
        layout = importlib.import_module(f"syllaba.corpora.layouts.{layout_name}")
        clips: list[Clip] = []
        with errors.collect_errors():
            clips.extend(layout.read_corpus(Path(os.path.abspath(root)), encoding))
        corpus = Corpus(*build_data_dirs(_assign_clips(clips, options, errors), errors))
    if more_sets := options.more_sets:
        directories = _find_data_dirs(more_sets, more_sets.absolute().name, errors)
        for name, data in _read_data_dirs(directories, encoding, errors).items():
            if corpus.sets.setdefault(name, data) is not data:
                errors.messages.append(f"the corpus already has a set '{name}'; rename {more_sets}")
    if len(errors.messages) == initial_error_count:
        with errors.collect_errors():
            _validate_names(root, corpus, options)
    return corpus


def _identify_layout(root: Path, encoding: str) -> str:
    if any(any(root.glob(pattern)) for pattern in (*DATA_DIR_MARKERS, "*/wav.scp")):
        return "kaldi"
    if find_transcript_lists(root):
        return "ksponspeech"
    is_release = any((root / f"{name}.tsv").exists() for name in ("train", "validated"))
    if is_release and (root / "clips").is_dir():
        return "common_voice"
    return "manifest" if find_manifests(root, encoding) else "folder"


def _report_assignment(set_names: Mapping[str, str]) -> None:
    if renamed := [f"{old} as {new}" for old, new in set_names.items() if old != new]:
        log_info(f"  splits: {', '.join(renamed)}")


def _assign_clips(
    clips: Sequence[Clip], options: ImportOptions, errors: ErrorCollector
) -> list[Clip]:
    """Replace each clip's split name by its set name, and drop the clips of unused splits."""
    clip_counts = Counter(clip.subset for clip in clips)
    unsplit_count = clip_counts.pop("", 0)
    # Unlike Kaldi's train_10k, a split such as train_extra holds utterances of its own.
    set_names = {name: "train" for name in clip_counts if classify_split(name) == "train"}
    set_names |= assign_sets(clip_counts, options.test_sets)
    _report_assignment(set_names)
    if unsplit_count and clip_counts:
        log_info(f"  {unsplit_count} utterances are in no split, and are added to train")
    for name in sorted(clip_counts.keys() - set_names.keys()):
        if classify_split(name):
            log_info(
                f"  skipped {clip_counts[name]} utterances of {name}, which is not in test_sets"
            )
        else:
            first = next(clip for clip in clips if clip.subset == name)
            errors.messages.append(
                f"{first.location or first.audio}: the split should be train, dev or test, not "
                f"{name}; rename it, or add it to test_sets"
            )
    set_names[""] = "train"
    return [replace(c, subset=set_names[c.subset]) for c in clips if c.subset in set_names]


def _validate_names(root: Path, corpus: Corpus, options: ImportOptions) -> None:
    if "train" not in corpus.sets:
        raise SyllabaError(
            f"{root} has no train set; it has: {', '.join(corpus.sets) or 'nothing'}"
        )
    utt2spk = corpus.sets["train"].utt2spk
    valid_groups = {*utt2spk.values(), *(corpus.groups.get(name, "") for name in utt2spk)}
    with ErrorCollector() as errors:
        for name in options.test_sets:
            if name not in (valid_sets := {*SUBSETS, *corpus.sets}):
                errors.messages.append(
                    f"test_sets: {format_unknown_name('set', name, sorted(valid_sets))}"
                )
        for key, groups in (("dev", options.dev_groups), ("test", options.test_groups)):
            for group in sorted(set(groups) - valid_groups):
                message = format_unknown_name("speaker or talk", group, valid_groups)
                errors.messages.append(f"{key}_groups: {message}")
        for group in sorted(set(options.dev_groups) & set(options.test_groups)):
            errors.messages.append(f"{group} is in both dev_groups and test_groups")


def _find_data_dirs(root: Path, root_name: str, errors: ErrorCollector) -> dict[str, Path]:
    """Return `root` under `root_name` if it is a data dir, or else the data dirs in it."""
    markers = sorted(path for name in DATA_DIR_MARKERS for path in root.glob(f"[!.]*/{name}"))
    directories = {path.parent.name: path.parent for path in markers}
    if (root / "wav.scp").exists() or ((root / "utt2spk").exists() and not directories):
        report_skipped(f"data dirs nested in {root}", directories)
        return {root_name: root}
    if not directories:
        errors.messages.append(f"{root} holds no Kaldi data dir; check --corpus and --layout")
    return directories


def _read_data_dirs(
    directories: Mapping[str, Path], encoding: str, errors: ErrorCollector
) -> dict[str, DataDir]:
    sets = {}
    for name, directory in directories.items():
        with errors.collect_errors():
            result = validate_data_dir(directory, encoding)
            errors.messages += result.errors
            tables = result.valid_data.tables
            if "text" not in tables:
                raise SyllabaError(f"{directory} has no text file")
            sets[name] = DataDir({key: tables[key] for key in tables if key not in FEATURE_TABLES})
    return sets


def _read_kaldi_sets(
    root: Path, options: ImportOptions, encoding: str, errors: ErrorCollector
) -> dict[str, DataDir]:
    directories = _find_data_dirs(root, "train", errors)
    set_names = assign_sets(directories, options.test_sets)
    _report_assignment(set_names)
    report_skipped("data dirs that are not in test_sets", directories.keys() - set_names.keys())
    parts = defaultdict(list)
    used_directories = {name: directories[name] for name in set_names}
    for name, data in _read_data_dirs(used_directories, encoding, errors).items():
        parts[set_names[name]].append(data)
    sets = {}
    for set_name, data_dirs in parts.items():
        try:
            sets[set_name] = combine_data_dirs(data_dirs)
        except SyllabaError as error:
            names = ", ".join(name for name in set_names if set_names[name] == set_name)
            errors.messages.append(f"cannot merge {names}: {error}; rename one to {set_name}")
    return sets
