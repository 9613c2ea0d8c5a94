"""Trains a system that differs from the main one in its lexicon, tree or domain models.

Only the SAT stage is retrained; all systems share the earlier stages.
"""

import filecmp
import json
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from syllaba.acoustic import AlignOptions, SatOptions, TreeOptions
from syllaba.acoustic.gmm.train import TrainingContext, train_triphones
from syllaba.alignment.diagnostics import write_alignment_diagnostics
from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import DataDir
from syllaba.data.domains import group_by_domain, split_by_domain
from syllaba.domains import SETTINGS_FILE, MapMllrOptions
from syllaba.domains.adaptation import adapt_to_domains
from syllaba.domains.realignment import realign_with_new_lexicon
from syllaba.lexicon import LangOptions
from syllaba.lexicon.dictionary import VARIATION_FILE, Dictionary
from syllaba.lexicon.lang import write_lang
from syllaba.parallel.workers import Workers
from syllaba.pipeline.manifest import MANIFEST_NAME, StepManifest

# Lang dirs with equal ALIGNMENT_FILES give equal alignments; with equal TREE_FILES too, equal
# trees.
ALIGNMENT_FILES = ("phones.txt", "L.fst", "topo")
TREE_FILES = ("phones/roots.int", "phones/extra_questions.int")


@dataclass(frozen=True)
class MainSystem:
    lang_dir: Path
    mono_dir: Path
    # The model dir whose alignments the SAT stage was trained on.
    alignment_dir: Path
    model_dir: Path


@dataclass(frozen=True)
class DomainTrainer:
    main: MainSystem
    sat_options: SatOptions
    tree_options: TreeOptions
    align_options: AlignOptions
    output_dir: Path
    scratch_dir: Path
    workers: Workers

    def _create_context(self, data: DataDir, output_dir: Path) -> TrainingContext:
        work_dir = self.scratch_dir / "work" / output_dir.parent.name / output_dir.name
        for directory in (output_dir, work_dir):
            directory.mkdir(parents=True)
        return TrainingContext(
            data, self.output_dir / "lang", output_dir, work_dir, self.align_options, self.workers
        )

    def _lang_files_match(self, names: tuple[str, ...]) -> bool:
        return not any(
            filecmp.cmpfiles(self.main.lang_dir, self.output_dir / "lang", names, False)[1:]
        )

    def _prepare_alignments(self, data: DataDir) -> Path:
        if self._lang_files_match(ALIGNMENT_FILES):
            return self.main.alignment_dir
        context = self._create_context(data, self.scratch_dir / "aligned")
        if not (self.output_dir / "dict" / VARIATION_FILE).exists():
            return realign_with_new_lexicon(context, self.main.alignment_dir, 2, [0])
        # Triphones trained without variants already model the reduced forms, and would select too
        # few variants. Monophones do not, so they produce the initial alignment.
        mono_alignment_dir = realign_with_new_lexicon(
            self._create_context(data, self.scratch_dir / "guide"), self.main.mono_dir, 3, range(3)
        )
        return realign_with_new_lexicon(
            context, self.main.alignment_dir, 3, [2], mono_alignment_dir
        )

    def _train_shared_model(self, data: DataDir, output_dir: Path) -> None:
        record = StepManifest.read(self.main.model_dir / MANIFEST_NAME)
        expected_options = (
            asdict(self.sat_options) | asdict(self.tree_options) | asdict(self.align_options)
        )
        same_options = record and expected_options.items() <= record.options.items()
        if record and same_options and self._lang_files_match(ALIGNMENT_FILES + TREE_FILES):
            output_dir.mkdir()
            for name in record.files:
                shutil.copyfile(self.main.model_dir / name, output_dir / name)
        else:
            train_triphones(
                self._create_context(data, output_dir),
                self._prepare_alignments(data),
                self.sat_options,
                self.tree_options,
            )

    def _train_separate_models(self, data: DataDir) -> list[Path]:
        alignment_dir, model_dirs = self._prepare_alignments(data), []
        for domain, domain_data in split_by_domain(data).items():
            model_dirs.append(self.output_dir / "domains" / domain)
            train_triphones(
                self._create_context(domain_data, model_dirs[-1]),
                alignment_dir,
                self.sat_options,
                self.tree_options,
            )
        return model_dirs

    def train(
        self,
        data: DataDir,
        dictionary: Dictionary,
        lang_options: LangOptions,
        adapt_options: MapMllrOptions,
        settings: Mapping[str, Any],
    ) -> None:
        """Write dict/, lang/, diagnostics/, and the models: shared/, domains/NAME/ or both."""
        lang_dir, shared_dir, domains = (
            self.output_dir / "lang",
            self.output_dir / "shared",
            tuple(group_by_domain(data)),
        )
        if len(domains) < 2 and (
            settings["domain_attribute"] or settings["domain_models"] != "shared"
        ):
            raise SyllabaError(
                "this system needs two domains or more; give each data dir a utt2domain, "
                "set augment_domains, or leave the system out of systems and swept_systems"
            )
        dictionary = replace(dictionary, domains=domains if settings["domain_attribute"] else ())
        dictionary.write(self.output_dir / "dict")
        lang_dir.mkdir()
        write_lang(dictionary, lang_dir, lang_options, settings["encoding"])
        if settings["domain_models"] == "separate":
            model_dirs = self._train_separate_models(data)
        else:
            self._train_shared_model(data, shared_dir)
            model_dirs = [shared_dir]
        if settings["domain_models"] == "adapted":
            directories = self.output_dir / "domains", self.scratch_dir / "adapting"
            adapt_to_domains(data, lang_dir, shared_dir, adapt_options, *directories, self.workers)
        write_alignment_diagnostics(
            data, dictionary, lang_dir, model_dirs, self.output_dir / "diagnostics"
        )
        (self.output_dir / SETTINGS_FILE).write_text(json.dumps(settings))
