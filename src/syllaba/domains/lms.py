"""Inputs for one LM per domain, over a shared vocabulary."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import read_lines, write_lines
from syllaba.data.datadir import DataDir
from syllaba.data.domains import group_by_domain
from syllaba.text.sources import TRANSCRIPTS


def _group_sentences_by_domain(
    path: Path, data: DataDir, valid_domains: Collection[str] = ()
) -> dict[str, list[str]]:
    """`path` has the non-empty transcripts of `data`, tokenised into units, in the same order."""
    utt2domain = {
        utterance_id: domain
        for domain, utterance_ids in group_by_domain(data, valid_domains).items()
        for utterance_id in utterance_ids
    }
    utterance_ids = [utterance_id for utterance_id, text in data.text.items() if text]
    lines, grouped = [line for _, line in read_lines(path)], defaultdict(list)
    if len(lines) != len(utterance_ids):
        raise SyllabaError(f"{path} was made from other transcripts; run steps/prepare_units.py")
    for utterance_id, line in zip(utterance_ids, lines, strict=True):
        grouped[utt2domain[utterance_id]].append(line)
    return grouped


def write_domain_lm_inputs(
    units_dir: Path, train: DataDir, dev: DataDir, scratch_dir: Path
) -> Iterator[tuple[str, Path]]:
    """Yield each domain with a directory like `units_dir`, holding that domain's held-out text.

    Each domain's transcripts are a separate source, so they get their own interpolation weight.
    """
    transcripts_path = units_dir.absolute() / f"sources/{TRANSCRIPTS}.txt"
    transcripts = _group_sentences_by_domain(transcripts_path, train)
    heldout = _group_sentences_by_domain(units_dir / "heldout.txt", dev, transcripts)
    sources = [path for path in transcripts_path.parent.glob("*.txt") if path != transcripts_path]
    for domain, lines in transcripts.items():
        if domain not in heldout:
            raise SyllabaError(f"dev has no transcript of the domain {domain} to tune its LM on")
        sources.append(scratch_dir.absolute() / f"{TRANSCRIPTS}.{domain}.txt")
        write_lines(sources[-1], lines)
    for domain, lines in heldout.items():
        (sources_dir := scratch_dir / "units" / domain / "sources").mkdir(parents=True)
        for path in sources:
            (sources_dir / path.name).symlink_to(path)
        (sources_dir.parent / "vocabulary.txt").symlink_to(units_dir.absolute() / "vocabulary.txt")
        write_lines(sources_dir.parent / "heldout.txt", lines)
        yield domain, sources_dir.parent
