"""Praat TextGrids: selection of the tiers that hold the transcript."""

import re
from pathlib import Path

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import clean_text, read_blocks
from syllaba.data.transcripts.cue import Cue, Label, merge_labels

# Tier names by level, in order of preference. Any other name is a speaker's.
UTTERANCE_TIER = re.compile(
    r"(utterance|utt|sentence|phrase|passage|segment|text|transcript|transcription|ipu)s?"
    r"|ortho(graphy|graphic)?|speech|utt\.ortho\.?"
)
WORD_TIER = re.compile(r"(word|token)s?|ort(-mau)?")
ANNOTATION_TIER = re.compile(
    r"(phone|phoneme|phon|syllable|syll|tone|note|comment|translation|noise|event|speaker)s?"
    r"|phonetic|pinyin|ipa|gloss|pos|misc|mau|kan(-mau)?"
)
# The Montreal Forced Aligner names tiers `SPEAKER - words` and `SPEAKER - phones`.
SPEAKER_SEPARATOR = " - "


def read_textgrid(path: Path, encoding: str, skipped_tiers: list[str]) -> list[Cue]:
    """Read one tier per speaker, and append the names of the other tiers to `skipped_tiers`."""
    tiers = _parse_tiers(path, encoding)
    candidates: dict[str, list[tuple[bool, int]]] = {}
    for index, (name, labels) in enumerate(tiers):
        speaker, _, level = name.rpartition(SPEAKER_SEPARATOR)
        if labels and not ANNOTATION_TIER.fullmatch(level := level.lower()):
            if not (UTTERANCE_TIER.fullmatch(level) or WORD_TIER.fullmatch(level)):
                speaker = name
            is_words = bool(WORD_TIER.fullmatch(level))
            candidates.setdefault(speaker, []).append((is_words, index))
    # Beside a tier that is named as the transcript, the others are annotations and not speakers.
    speakers = [""] if "" in candidates else list(candidates)
    cues, used = [], set()
    for speaker in speakers:
        is_words, index = min(candidates[speaker])
        cues += merge_labels(tiers[index][1], speaker, is_words=is_words)
        used.add(index)
    unused = [name for index, (name, labels) in enumerate(tiers) if labels and index not in used]
    if unused and not used:
        raise SyllabaError(f"{path}: no tier of words or utterances, only: {', '.join(unused)}")
    skipped_tiers += unused
    return sorted(cues, key=lambda cue: cue.start or 0)


def _parse_tiers(path: Path, encoding: str) -> list[tuple[str, list[Label]]]:
    """Return the name and the non-empty intervals of each interval tier."""
    from praatio.utilities import errors, textgrid_io

    # praatio expects no blank line and no trailing tab between the fields.
    lines = clean_text("".join(read_blocks(path, encoding))).split("\n")
    header, body = lines[:3], [line.rstrip() for line in lines[3:] if line.strip()]
    try:
        textgrid = textgrid_io.parseTextgridStr("\n".join([*header, *body, ""]), True)
        tiers = [tier for tier in textgrid["tiers"] if tier["class"] == "IntervalTier"]
        interval_counts = re.findall(r"intervals: size = (\d+)", "\n".join(body))
        if not tiers or sum(map(int, interval_counts)) > sum(len(t["entries"]) for t in tiers):
            raise ValueError("it is truncated, or has no interval tier")
        return [
            (
                tier["name"].strip(),
                [
                    Label(float(start), float(end), " ".join(text.split()))
                    for start, end, text in tier["entries"]
                    if text.strip()
                ],
            )
            for tier in tiers
        ]
    except (errors.PraatioException, ValueError, LookupError, TypeError) as error:
        raise SyllabaError(f"{path}: invalid TextGrid: {error}") from None
