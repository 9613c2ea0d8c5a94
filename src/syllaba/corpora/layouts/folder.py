"""Audio files, each with a transcript beside it: [SPLIT/][SPEAKER/]NAME.wav and NAME.txt."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from syllaba.core.audio_suffixes import AUDIO_SUFFIXES
from syllaba.core.errors import ErrorCollector, SyllabaError
from syllaba.core.textfile import clean_text
from syllaba.corpora import Clip
from syllaba.corpora.layouts._directories import make_path_id, strip_common_prefix
from syllaba.corpora.skipped import report_skipped
from syllaba.corpora.splits import find_split_directories
from syllaba.data.transcripts.cue import Cue
from syllaba.data.transcripts.reader import read_cues
from syllaba.pipeline.manifest import list_files_recursively

# In order of preference.
TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".textgrid", ".srt", ".vtt", ".ass", ".ssa", ".wrd")
# A subtitle may stay on screen after the audio ends.
MAX_CUE_OVERSHOOT_SECONDS = 5.0


def read_corpus(root: Path, encoding: str) -> Iterator[Clip]:
    transcripts = _pair_files(root)
    paths = strip_common_prefix(list(transcripts))
    split_indices = find_split_directories(paths)
    unused_transcripts: list[Path] = []
    skipped_tiers: list[str] = []
    empty_cues: list[str] = []
    with ErrorCollector() as errors:
        for audio, path, index in zip(transcripts, paths, split_indices, strict=True):
            parts = path.parts[:-1]
            split = "" if index is None else parts[index]
            speakers = parts if index is None else parts[index + 1 :] or parts[:index]
            with errors.collect_errors():
                transcript, cues = _read_transcript(
                    audio, transcripts[audio], encoding, skipped_tiers
                )
                unused_transcripts += [other for other in transcripts[audio] if other != transcript]
                # One tier's name may be arbitrary, so a speaker directory takes precedence over it.
                has_several_speakers = len({cue.speaker for cue in cues}) > 1
                for cue in cues:
                    if cue.start is not None and (cue.end or 0) <= cue.start:
                        empty_cues.append(f"{transcript.name} at {cue.start} s")
                        continue
                    speaker = cue.speaker if has_several_speakers or not speakers else speakers[0]
                    yield Clip(
                        make_path_id(path),
                        speaker,
                        audio,
                        cue.text,
                        split,
                        location="" if cue.start is None else str(transcript),
                        start=cue.start,
                        end=cue.end,
                        max_overshoot=MAX_CUE_OVERSHOOT_SECONDS,
                    )
    report_skipped("additional transcripts", (p.relative_to(root) for p in unused_transcripts))
    report_skipped("TextGrid tiers", set(skipped_tiers))
    report_skipped("labels with no duration", empty_cues)


def _join_characters(cues: Sequence[Cue]) -> str:
    return "".join(filter(str.isalnum, clean_text("".join(cue.text for cue in cues)))).casefold()


def _read_transcript(
    audio: Path, candidates: Sequence[Path], encoding: str, skipped_tiers: list[str]
) -> tuple[Path, list[Cue]]:
    """Select the first candidate that has words, or a later one that adds times to those words."""
    selected, selected_cues = candidates[0], [Cue("")]
    for path in candidates:
        cues = list(read_cues(path, encoding, audio=audio, skipped_tiers=skipped_tiers))
        if not cues or any(cue.start is None for cue in cues):
            cues = [Cue(" ".join(cue.text for cue in cues))]
        if not selected_cues[0].text:
            selected, selected_cues = path, cues
        elif selected_cues[0].start is None and cues[0].text:
            has_same_words = _join_characters(cues) == _join_characters(selected_cues)
            if cues[0].start is None and not has_same_words:
                raise SyllabaError(f"{audio} has two transcripts: {selected.name}, {path.name}")
            if has_same_words and len(cues) > 1:
                selected, selected_cues = path, cues
    return selected, selected_cues


def _get_pairing_key(path: Path) -> str:
    """Return what an audio file shares with its transcript, which may be named NAME.wav.txt."""
    stem = path.with_suffix("")
    return clean_text(str(stem.with_suffix("") if stem.suffix.lower() in AUDIO_SUFFIXES else stem))


def _pair_files(root: Path) -> dict[Path, list[Path]]:
    """Return each audio file's transcripts, in the order of TRANSCRIPT_SUFFIXES."""
    files = [root / name for name in sorted(list_files_recursively(root))]
    keys = {path: _get_pairing_key(path) for path in files if path.suffix.lower() in AUDIO_SUFFIXES}
    audio_keys = set(keys.values())
    transcripts = defaultdict(list)
    for suffix in TRANSCRIPT_SUFFIXES:
        for path in (path for path in files if path.suffix.lower() == suffix):
            key = _get_pairing_key(path)
            # Subtitles often carry a language tag: NAME.ko.srt.
            if key not in audio_keys and suffix in (".srt", ".vtt", ".ass", ".ssa"):
                key = _get_pairing_key(path.with_suffix(""))
            transcripts[key].append(path)
    pairs = {audio: transcripts[key] for audio, key in keys.items() if key in transcripts}
    if not pairs:
        raise SyllabaError(
            f"{root} holds no audio file with a transcript ({' '.join(TRANSCRIPT_SUFFIXES)}) "
            "beside it; check --corpus and --layout"
        )
    for audio, paths in pairs.items():
        tagged = [path.name for path in paths if _get_pairing_key(path) != keys[audio]]
        if len({Path(name).stem for name in tagged}) > 1:
            raise SyllabaError(f"{audio} has subtitles in several languages: {', '.join(tagged)}")
    unpaired = [path for key in transcripts.keys() - audio_keys for path in transcripts[key]]
    other_files = {path for path in files if path.suffix.lower() not in TRANSCRIPT_SUFFIXES}
    for description, skipped in (
        ("audio files with no transcript", keys.keys() - pairs),
        ("transcripts with no audio", unpaired),
        ("files of other types", other_files - keys.keys()),
    ):
        report_skipped(description, (path.relative_to(root) for path in skipped))
    return pairs
