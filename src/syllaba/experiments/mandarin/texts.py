"""Selects the training, test and interpolation texts of the perplexity study."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import read_table
from syllaba.experiments import TextStudyOptions
from syllaba.experiments.mandarin.bigrams import (
    Sentences,
    rank_sources_by_perplexity,
    tokenize_transcripts,
)
from syllaba.lm import api as lm


@dataclass(frozen=True)
class StudyTexts:
    train: Sentences
    test: Sentences
    # The sources with the roles "near" and "far", where available.
    interpolation_sources: dict[str, Path]
    description: str


def select_texts(
    sources: Mapping[str, Path], train: Path, test: Path, options: TextStudyOptions
) -> StudyTexts:
    """`train` and `test` are transcript files, the fallback if the named sources are missing."""
    requested = list(filter(None, (options.train, options.test, options.near, options.far)))
    if duplicates := [name for name in requested if requested.count(name) > 1]:
        raise SyllabaError(
            "study_train, study_test, study_near and study_far must differ; "
            f"{duplicates[0]} is given twice"
        )
    interpolation_sources = {
        role: sources[name]
        for role, name in (("near", options.near), ("far", options.far))
        if name in sources
    }
    used_names = {path.stem for path in interpolation_sources.values()}
    if options.train in sources and options.test in sources:
        names = options.train, options.test
        training, testing = (lm.read_sentences(sources[name]) for name in names)
        texts: tuple[Sentences, Sentences] = training, testing
        used_names.update(names)
    else:
        names = f"the transcripts of {train.parent.name}", f"those of {test.parent.name}"
        texts = tokenize_transcripts(read_table(train)), tokenize_transcripts(read_table(test))
        # The roles were chosen for the missing training source, so they no longer apply.
        interpolation_sources, used_names = (
            ({}, set()) if options.train or options.test else (interpolation_sources, used_names)
        )
    if len(interpolation_sources) < 2:
        remaining = rank_sources_by_perplexity(
            {name: path for name, path in sources.items() if name not in used_names}, texts[0]
        )
        for role, index in (("near", 0), ("far", -1)):
            if role not in interpolation_sources and remaining:
                interpolation_sources[role] = sources[remaining.pop(index)]
    sizes = [sum(map(len, text)) for text in texts]
    description = (
        f"Trained on {names[0]} ({sizes[0]:,} words) and tested on {names[1]} ({sizes[1]:,} words)."
    )
    if missing := [name for name in requested if name not in sources]:
        description += f" The text lacks these sources, which the conf names: {', '.join(missing)}."
    return StudyTexts(
        *texts, dict(sorted(interpolation_sources.items(), reverse=True)), description
    )
