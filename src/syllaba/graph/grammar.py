"""Adding an LM to a lang dir: G.fst for the graph, and G.carpa for lattice rescoring."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import read_blocks
from syllaba.kaldi.programs import run_programs
from syllaba.lexicon.lang import read_symbols


@dataclass(frozen=True)
class ArpaFiles:
    """LMs as `write_arpa` writes them. Without `rescoring`, no G.carpa is built."""

    first_pass: Path
    rescoring: Path | None = None

    @classmethod
    def from_lm_dir(cls, lm_dir: Path) -> Self:
        """`lm_dir` is an output directory of steps/build_lms.py."""
        return cls(lm_dir / "first_pass.arpa", lm_dir / "rescoring.arpa")

    def add_to_lang(self, lang_dir: Path) -> None:
        symbols = f"--read-symbol-table={(lang_dir / 'words.txt').absolute()}"
        run_programs(
            ["arpa2fst", "--disambig-symbol=#0", symbols, self.first_pass, lang_dir / "G.fst"]
        )
        if self.rescoring:
            _write_const_arpa(self.rescoring, lang_dir)


@dataclass(frozen=True)
class CompiledGrammar:
    """The G.fst of another lang dir with the same words.txt."""

    source_dir: Path

    def add_to_lang(self, lang_dir: Path) -> None:
        if read_symbols(lang_dir / "words.txt") != read_symbols(self.source_dir / "words.txt"):
            raise SyllabaError(
                f"{self.source_dir} was made for other units: its words.txt does not match the "
                "dictionary"
            )
        shutil.copyfile(self.source_dir / "G.fst", lang_dir / "G.fst")


def format_lm(lang_dir: Path, lms: ArpaFiles, output_dir: Path) -> None:
    """Copy `lang_dir` to `output_dir`, and add the LMs."""
    ignored = shutil.ignore_patterns(".*", "*.log")
    shutil.copytree(lang_dir, output_dir, dirs_exist_ok=True, ignore=ignored)
    lms.add_to_lang(output_dir)


def _convert_arpa_to_ids(arpa: Path, word_ids: Mapping[str, str]) -> Iterator[str]:
    """Yield blocks of lines. `arpa` has tabs around each n-gram's words, and nowhere else."""
    for block in read_blocks(arpa):
        rows = [line.split("\t") for line in block.split("\n")]
        for row in rows:
            if len(row) > 1:
                row[1] = " ".join([word_ids[word] for word in row[1].split(" ")])
        yield "\n".join(map("\t".join, rows))


def _write_const_arpa(arpa: Path, lang_dir: Path) -> None:
    word_ids = {word: str(id_) for word, id_ in read_symbols(lang_dir / "words.txt").items()}
    special_words = {"bos": "<s>", "eos": "</s>", "unk": "<unk>"}
    flags = [f"--{name}-symbol={word_ids[word]}" for name, word in special_words.items()]
    with tempfile.NamedTemporaryFile("w", dir=lang_dir, suffix=".arpa") as stream:
        stream.writelines(_convert_arpa_to_ids(arpa, word_ids))
        stream.flush()
        run_programs(["arpa-to-const-arpa", *flags, Path(stream.name), lang_dir / "G.carpa"])
