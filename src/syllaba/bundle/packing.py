"""Copying a system's files from a work directory into a packed model."""

import csv
import filecmp
import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from syllaba.acoustic.description import ModelDescription
from syllaba.bundle.model import (
    G2P_FILE,
    OVERRIDES_FILE,
    USER_LEXICON_FILE,
    parse_options,
    serialize_settings,
    write_manifest,
)
from syllaba.core.digests import compute_digest
from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import read_lines, write_lines
from syllaba.data.datadir import DataDir
from syllaba.decoding import DecodeOptions
from syllaba.features import WIDEBAND_SAMPLE_RATE, FeatureOptions
from syllaba.languages import LanguageOptions, PronunciationOptions, load_language
from syllaba.lexicon import LangOptions, LexiconOptions, UnitOptions
from syllaba.lexicon.dictionary import Lexicon
from syllaba.lexicon.pronunciations import load_user_lexicon
from syllaba.lm.options import BuildOptions, TrainOptions
from syllaba.pipeline.manifest import MANIFEST_NAME, StepManifest

MODEL_FILES = ("final.*mdl", "final.mat", "tree", "phones.txt", "*_opts")
NEURAL_FILES = ("network.npz", "encoder.json", "*.safetensors")
GRAPH_FILES = ("HCLG.fst", "words.txt", "phones.txt", "tree", "num_pdfs", "phones/*")
LANG_FILES = ("G.fst", "G.carpa", "words.txt")
DICT_FILES = ("[!.]*.*", "*/[!.]*")
# More words would cost minutes of training, for a model that serves only the rare OOV word.
MAX_G2P_WORDS = 15_000


def copy_files(source_dir: Path, patterns: Iterable[str], target_dir: Path) -> None:
    for path in chain.from_iterable(map(source_dir.glob, patterns)):
        copy = target_dir / path.relative_to(source_dir)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def write_user_lexicon(lexicon: Lexicon, model_dir: Path) -> None:
    lines = [
        f"{word} {probability:.4g} {' '.join(phones)}"
        for word in sorted(lexicon)
        for phones, probability in lexicon[word].items()
    ]
    if lines:
        (model_dir / "words").mkdir(exist_ok=True)
        write_lines(model_dir / USER_LEXICON_FILE, lines)


def _read_step_record(directory: Path, command: str) -> StepManifest:
    """The options come from the steps' records, so that they cannot differ from those used."""
    record = StepManifest.read(directory / MANIFEST_NAME)
    if record is None:
        raise SyllabaError(f"{directory} was not made by {command}, so its options are unknown")
    return record


@dataclass(frozen=True)
class BundleInputs:
    """The directories that a system was made from, and those that it made."""

    train: Path
    units: Path
    plain_lang: Path
    lms: Path
    lang: Path
    model: Path
    graph: Path
    lattices: Path
    system: Path
    lexicon: Path | None
    overrides: Path | None
    channel: Path | None
    report: Path | None

    def pack(self, output_dir: Path) -> None:
        self._validate()
        units = _read_step_record(self.units, "steps/prepare_units.py").options
        lms = _read_step_record(self.lms, "steps/build_lms.py").options
        settings = serialize_settings(
            *(
                parse_options(option_class, units)
                for option_class in (LanguageOptions, PronunciationOptions, LexiconOptions)
            ),
            parse_options(
                FeatureOptions, _read_step_record(self.train, "steps/make_features.py").options
            ),
            parse_options(UnitOptions, units),
            parse_options(
                LangOptions, _read_step_record(self.plain_lang, "utils/prepare_lang.py").options
            ),
            *(parse_options(option_class, lms) for option_class in (TrainOptions, BuildOptions)),
            parse_options(
                DecodeOptions, _read_step_record(self.lattices, "steps/decode.py").options
            ),
        )
        copy_files(self.model, MODEL_FILES + NEURAL_FILES, output_dir / "acoustic")
        ModelDescription.read(self.model).write(output_dir / "acoustic")
        copy_files(self.graph, GRAPH_FILES, output_dir / "graph")
        copy_files(self.lang, LANG_FILES, output_dir / "lang")
        copy_files(self.units / "dict", DICT_FILES, output_dir / "dict")
        shutil.copyfile(self.system / "system.json", output_dir / "system.json")
        if self.channel and "channel" in self._read_system():
            from syllaba.noisy_channel import CHANNEL_FILES

            copy_files(self.channel, CHANNEL_FILES, output_dir / "channel")
        _pack_pronunciations(units, self.overrides, LexiconOptions(self.lexicon), output_dir)
        write_manifest(
            output_dir, {"system": self.system.name, **self._describe_training(), **settings}
        )

    def _read_system(self) -> dict[str, Any]:
        return dict(json.loads((self.system / "system.json").read_bytes()))

    def _validate(self) -> None:
        if self._read_system().get("spells_sounds"):
            raise SyllabaError(
                f"{self.system} has phonemic output (spells_sounds=true), so it cannot be packed"
            )
        if "channel" in self._read_system() and not self.channel:
            raise SyllabaError(f"{self.system} uses a noisy channel; name it with --channel")
        inputs = _read_step_record(self.units, "steps/prepare_units.py").inputs
        for name, path in (("lexicon", self.lexicon), ("overrides", self.overrides)):
            if not path and inputs.get(name) != compute_digest([]):
                raise SyllabaError(f"{self.units} was made with --{name}; give it here too")
        features = _read_step_record(self.train, "steps/make_features.py").options
        is_encoder = ModelDescription.read(self.model).type == "encoder"
        if is_encoder and features["sample_rate"] != WIDEBAND_SAMPLE_RATE:
            raise SyllabaError(
                f"an encoder model needs features of {WIDEBAND_SAMPLE_RATE} Hz audio"
            )
        for directory, name in ((self.lang, "words.txt"), (self.model, "tree")):
            if not filecmp.cmp(directory / name, self.graph / name, shallow=False):
                raise SyllabaError(f"{self.graph} was not made from {directory}")

    def _describe_training(self) -> dict[str, Any]:
        data = DataDir.read(self.train, ["utt2dur"])
        sources = json.loads((self.lms / "summary.json").read_bytes())["sources"]
        trained_on = {
            "hours": round(sum(map(float, data.tables["utt2dur"].values())) / 3600, 3),
            "utterances": len(data.utt2spk),
            "speakers": len(data.group_by_speaker()),
            "text_tokens": {name: source["tokens"] for name, source in sources.items()},
        }
        if not self.report:
            return {"trained_on": trained_on, "scores": []}
        report = _read_step_record(self.report, "steps/report.py").options
        with (self.report / "results.tsv").open(encoding="utf-8", newline="") as stream:
            rows = [
                r for r in csv.DictReader(stream, delimiter="\t") if r["system"] == self.system.name
            ]
        column_types = {"set": str, "unit": str, "errors": int, "total": int, "rate": float}
        return {
            "trained_on": {
                "title": report["title"],
                "synthetic": report["synthetic"],
                **trained_on,
            },
            "scores": [
                {name: parse(row[name]) for name, parse in column_types.items()} for row in rows
            ],
        }


def _pack_pronunciations(
    units: dict[str, Any], overrides: Path | None, lexicon: LexiconOptions, output_dir: Path
) -> None:
    """Pack what is needed to pronounce an OOV word as the recipe would."""
    encoding = units["encoding"]
    language = load_language(units["lang"], units["phones"], overrides, encoding)
    (output_dir / "words").mkdir()
    if overrides:
        write_lines(
            output_dir / OVERRIDES_FILE, (line for _, line in read_lines(overrides, encoding))
        )
    user_lexicon = load_user_lexicon(language, lexicon, encoding)
    write_user_lexicon(user_lexicon, output_dir)
    if user_lexicon and not language.phone_set().groups:
        from syllaba.g2p.options import G2pOptions
        from syllaba.g2p.training import train_g2p

        words = sorted(user_lexicon)[:: 1 + len(user_lexicon) // MAX_G2P_WORDS]
        train_g2p([(w, phones) for w in words for phones in user_lexicon[w]], G2pOptions()).save(
            output_dir / G2P_FILE
        )
