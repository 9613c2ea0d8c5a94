"""The one table of split names, and its use on directories, file names and manifest columns."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from syllaba.core.textfile import clean_text

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "trn"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing", "tst", "eval", "evaluation"), "test"),
}


def get_exact_split(name: str) -> str | None:
    return SPLIT_NAMES.get(clean_text(name).lower())


def classify_split(name: str) -> str | None:
    """Return train, dev or test for a name such as `Valid`, `train-clean-100` or `eval92`."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", clean_text(name)).lower())
    splits = {SPLIT_NAMES.get(re.sub(r"(set|data)$", "", word), "") for word in words} - {""}
    # Kaldi's train_dev is a dev set taken from train.
    splits = splits - {"train"} or splits
    return splits.pop() if len(splits) == 1 else None


def assign_sets(names: Collection[str], test_sets: Collection[str]) -> dict[str, str]:
    """Map a corpus's split names to set names. A name with no entry belongs to no set.

    A name in `test_sets` is a set of its own. `test` excludes `test_noisy`; without it, all such
    names are merged.
    """
    assigned = {name: name for name in names if name in test_sets and name not in ("dev", "test")}
    candidates = defaultdict(list)
    for name in sorted(set(names) - assigned.keys()):
        candidates[classify_split(name)].append(name)
    eval_names = [name for name in candidates["test"] if name.lower().startswith("eval")]
    other_test_names = [name for name in candidates["test"] if name not in eval_names]
    # In train/eval/test, eval is the validation set.
    if other_test_names and not candidates["dev"]:
        candidates["dev"], candidates["test"] = eval_names, other_test_names
    for split in ("train", "dev", "test"):
        identical = [name for name in candidates[split] if name.lower() == split]
        synonyms = list(filter(get_exact_split, candidates[split]))
        assigned |= dict.fromkeys(identical or synonyms or candidates[split], split)
    return assigned


def find_split_directories(paths: Sequence[Path]) -> list[int | None]:
    """For each relative file path, return the index of the component that names its split.

    That is a split name, or any sibling of a training directory. Below the top level only exact
    names count, because speaker and session names may contain `dev` or `val`.
    """
    indices: dict[tuple[str, ...], int | None] = {}
    training_parents = set()
    for parts in {path.parts[:-1] for path in paths}:
        splits = [*map(classify_split, parts[:1]), *map(get_exact_split, parts[1:])]
        indices[parts] = index = next((index for index, name in enumerate(splits) if name), None)
        if index is not None and splits[index] == "train":
            training_parents.add(parts[:index])
    for parts in [parts for parts, index in indices.items() if index is None]:
        depths = (depth for depth in range(len(parts)) if parts[:depth] in training_parents)
        indices[parts] = next(depths, None)
    return [indices[path.parts[:-1]] for path in paths]


def get_directory_splits(paths: Sequence[Path]) -> list[str]:
    """Return the split directory's name for each relative file path, or "" if it has none."""
    indices = zip(paths, find_split_directories(paths), strict=True)
    return ["" if index is None else path.parts[index] for path, index in indices]
