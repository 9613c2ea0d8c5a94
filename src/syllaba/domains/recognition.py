"""Decodes each utterance with its domain's acoustic model, phones and LM."""

import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path

from syllaba.data.datadir import DataDir
from syllaba.data.domains import split_by_domain
from syllaba.decoding import DecodeOptions
from syllaba.decoding.decode_fmllr import Decoder
from syllaba.decoding.lattices import join_lattice_parts, list_lattice_parts
from syllaba.decoding.rescoring import rescore_decode_dir
from syllaba.domains import SETTINGS_FILE
from syllaba.graph.compilation import compile_decoding_graph
from syllaba.graph.grammar import CompiledGrammar
from syllaba.lexicon import LangOptions
from syllaba.lexicon.derived_phones import apply_trained_variants
from syllaba.lexicon.dictionary import Dictionary
from syllaba.parallel.workers import Workers


def _get_domain_dir(directory: Path, domain: str, default: Path) -> Path:
    return directory / "domains" / domain if (directory / "domains").is_dir() else default


@dataclass(frozen=True)
class DomainDecoder:
    # Output of steps/train_system.py.
    system_dir: Path
    dict_dir: Path
    # A lang dir with G.fst, or the output of steps/build_domain_lms.py.
    lm_dir: Path
    options: DecodeOptions
    output_dir: Path
    scratch_dir: Path
    workers: Workers

    def _get_model_dir(self, domain: str) -> Path:
        return _get_domain_dir(self.system_dir, domain, self.system_dir / "shared")

    def _get_lm_dir(self, domain: str) -> Path:
        return _get_domain_dir(self.lm_dir, domain, self.lm_dir)

    def _write_graph(self, dictionary: Dictionary, domain: str, graph_dir: Path) -> None:
        settings = json.loads((self.system_dir / SETTINGS_FILE).read_bytes())
        stored = {field.name: settings[field.name] for field in fields(LangOptions)}
        graph_domain = domain if dictionary.domains else ""
        lang_dir = self.scratch_dir / "lang" / domain
        compile_decoding_graph(
            dictionary,
            replace(LangOptions(**stored), questions=None, domain=graph_domain),
            CompiledGrammar(self._get_lm_dir(domain)),
            self._get_model_dir(domain),
            lang_dir=lang_dir,
            graph_dir=graph_dir,
        )
        shutil.copyfile(lang_dir / "words.txt", self.output_dir / "words.txt")

    def _build_graphs(self, domains: list[str]) -> Iterator[tuple[str, Path]]:
        """Domains with the same tree, phones and LM share a graph."""
        training_dictionary = Dictionary.read(self.system_dir / "dict")
        dictionary = apply_trained_variants(
            Dictionary.read(self.dict_dir).canonical_dictionary, training_dictionary
        )
        graph_dirs: dict[tuple[bytes, str, Path], Path] = {}
        for domain in domains:
            tree = (self._get_model_dir(domain) / "tree").read_bytes()
            key = tree, domain if training_dictionary.domains else "", self._get_lm_dir(domain)
            if key not in graph_dirs:
                graph_dirs[key] = self.output_dir / f"graph_{domain}"
                self._write_graph(dictionary, domain, graph_dirs[key])
            yield domain, graph_dirs[key]

    def _decode_domain(
        self, domain: str, graph_dir: Path, data: DataDir, work_dir: Path
    ) -> Iterator[Path]:
        first_pass_dir, rescored_dir = work_dir / "first", work_dir / "rescored"
        for directory in (first_pass_dir, rescored_dir):
            directory.mkdir(parents=True)
        Decoder(self._get_model_dir(domain), graph_dir, self.options).decode_data_dir(
            data, first_pass_dir, work_dir, self.workers
        )
        rescore_decode_dir(
            self._get_lm_dir(domain), first_pass_dir, rescored_dir, work_dir, self.workers
        )
        for index, part in enumerate(list_lattice_parts(rescored_dir)):
            with part.path.open("rb") as archive:
                archive.seek(part.start)
                (path := work_dir / f"part{index}").write_bytes(archive.read(part.end - part.start))
            yield path

    def decode(self, sets: Mapping[str, DataDir]) -> None:
        """Write words.txt, the graphs, and a decode dir of rescored lattices for each set."""
        directories = [directory / "domains" for directory in (self.system_dir, self.lm_dir)]
        valid_domains = {path.name for directory in directories for path in directory.glob("*")}
        valid_domains.update(Dictionary.read(self.system_dir / "dict").domains)
        data_by_set = {
            name: split_by_domain(data, sorted(valid_domains)) for name, data in sets.items()
        }
        graph_dirs = dict(self._build_graphs(sorted(set().union(*data_by_set.values()))))
        for name, data_by_domain in data_by_set.items():
            (self.output_dir / name).mkdir()
            parts = (
                part
                for domain, data in data_by_domain.items()
                for part in self._decode_domain(
                    domain, graph_dirs[domain], data, self.scratch_dir / name / domain
                )
            )
            join_lattice_parts(parts, self.output_dir / name)
