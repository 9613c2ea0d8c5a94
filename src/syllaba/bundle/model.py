"""A packed model's directory, and its manifest model.json: settings and each file's checksum."""

import dataclasses
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, TypeVar

from syllaba.bundle.migrations import CURRENT_FORMAT, migrate_manifest
from syllaba.core.errors import SyllabaError
from syllaba.core.serialization import deserialize_dataclass, require_fields
from syllaba.decoding import DecodeOptions, DecodingConstants
from syllaba.features import (
    ChannelSeparationOptions,
    DiarizationOptions,
    FeatureOptions,
    MfccOptions,
    VadOptions,
)
from syllaba.languages import LanguageOptions, PronunciationOptions, load_language
from syllaba.languages.base import Language
from syllaba.lexicon import LangOptions, LexiconOptions, UnitOptions
from syllaba.lm.options import BuildOptions, TrainOptions
from syllaba.noisy_channel import DecodingParameters
from syllaba.pipeline.manifest import list_files_recursively
from syllaba.pipeline.options import Options, format_value, parse_value

Group = TypeVar("Group", bound=Options)
Settings = TypeVar("Settings")
MANIFEST_FILE = "model.json"
OVERRIDES_FILE, USER_LEXICON_FILE = "words/overrides.txt", "words/lexiconp.txt"
G2P_FILE = "words/g2p.npz"
BLOCK_BYTES = 1 << 20
METADATA_FIELDS = ("system", "trained_on", "scores", "options", "constants")
OPTION_SECTIONS: Mapping[type[Options], str] = {
    LanguageOptions: "language",
    PronunciationOptions: "sounds",
    FeatureOptions: "features",
    DecodeOptions: "decoding",
    LexiconOptions: "lexicon",
    UnitOptions: "units",
    LangOptions: "lang",
    TrainOptions: "lm",
    BuildOptions: "lm_sizes",
}
CONSTANT_SECTIONS: Mapping[type[Any], str] = {
    DecodingConstants: "decoding",
    MfccOptions: "mfcc",
    VadOptions: "vad",
    DiarizationOptions: "diarization",
    ChannelSeparationOptions: "channel_separation",
    DecodingParameters: "noisy_channel",
}


def _compute_checksum(path: Path) -> int:
    """A CRC detects damage as well as a digest does, and is fast on every processor."""
    checksum = 0
    with path.open("rb") as stream:
        for block in iter(partial(stream.read, BLOCK_BYTES), b""):
            checksum = zlib.crc32(block, checksum)
    return checksum


def write_manifest(model_dir: Path, metadata: Mapping[str, Any]) -> None:
    """Call this after all other files are written."""
    files = {
        name: {"bytes": (path := model_dir / name).stat().st_size, "crc32": _compute_checksum(path)}
        for name in sorted(list_files_recursively(model_dir))
    }
    manifest = {"format": CURRENT_FORMAT, **metadata, "files": files}
    content = json.dumps(manifest, ensure_ascii=False, indent=1)
    (model_dir / MANIFEST_FILE).write_text(content + "\n", encoding="utf-8")


def _get_stored_fields(option_class: type[Options]) -> dict[str, dataclasses.Field[Any]]:
    """Paths, whose default is None, are not stored."""
    return {f.name: f for f in dataclasses.fields(option_class) if f.default is not None}


def parse_options(option_class: type[Group], values: Mapping[str, Any]) -> Group:
    """Validate those of the JSON `values` that are fields of `option_class`."""
    parsed = {}
    for name, option in _get_stored_fields(option_class).items():
        if name in values:
            value = tuple(values[name]) if isinstance(values[name], list) else values[name]
            try:
                parsed[name] = parse_value(option, format_value(value))
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
    return option_class(**parsed)


def serialize_settings(*groups: Options) -> dict[str, Any]:
    """Return the manifest's `options` for `groups`, and this release's `constants`."""
    options = {
        OPTION_SECTIONS[type(group)]: {
            n: getattr(group, n) for n in _get_stored_fields(type(group))
        }
        for group in groups
    }
    constants = {name: dataclasses.asdict(cls()) for cls, name in CONSTANT_SECTIONS.items()}
    return {"options": options, "constants": constants}


def _deserialize_settings(metadata: Mapping[str, Any]) -> dict[type[Any], Any]:
    """No field may be unknown or missing, so that none takes a default in silence."""
    require_fields({key: None for key in metadata if key != "adapted"}, METADATA_FIELDS)
    settings: dict[type[Any], Any] = {}
    for key, sections in (("options", OPTION_SECTIONS), ("constants", CONSTANT_SECTIONS)):
        location = key
        try:
            require_fields(metadata[key], sections.values())
            for cls, name in sections.items():
                location, values = f"{key}.{name}", metadata[key][name]
                if issubclass(cls, Options):
                    require_fields(values, _get_stored_fields(cls))
                    settings[cls] = parse_options(cls, values)
                else:
                    settings[cls] = deserialize_dataclass(cls, values)
        except ValueError as error:
            raise ValueError(f"{location}: {error}") from None
    return settings


def _make_damage_error(path: Path, condition: str = "damaged") -> SyllabaError:
    return SyllabaError(f"{path} is {condition}; copy the model again, or pack it anew")


@dataclass(frozen=True)
class PackedModel:
    directory: Path
    # The manifest in the current format, without `format` and `files`.
    metadata: dict[str, Any]
    checksums: dict[str, int]
    _settings: dict[type[Any], Any]
    _verified_names: set[str] = field(default_factory=set)

    @classmethod
    def open(cls, directory: Path) -> Self:
        """Checks each file's size. `get_verified_path` checks the content of those in use."""
        path = directory / MANIFEST_FILE
        if not path.is_file():
            inner_dir = directory / "model"
            hint = f"; did you mean {inner_dir}?" if (inner_dir / MANIFEST_FILE).exists() else ""
            raise SyllabaError(f"{directory} is not a packed model: it has no {path.name}{hint}")
        try:
            metadata = json.loads(path.read_bytes())
            if (stored_format := metadata.pop("format")) > CURRENT_FORMAT:
                raise SyllabaError(
                    f"{path} has format {stored_format}, newer than the {CURRENT_FORMAT} that "
                    "this Syllaba reads; upgrade Syllaba"
                )
            metadata = migrate_manifest(metadata, stored_format)
            files = {
                n: (int(f["bytes"]), int(f["crc32"])) for n, f in metadata.pop("files").items()
            }
            if any(name.startswith("/") or ".." in name.split("/") for name in files):
                raise ValueError("a file lies outside the model")
            settings = _deserialize_settings(metadata)
        except ValueError as error:
            raise SyllabaError(f"{path} is damaged: {error}") from None
        except (KeyError, TypeError, AttributeError):
            raise _make_damage_error(path) from None
        for name, (size, _) in files.items():
            if not (directory / name).is_file():
                raise _make_damage_error(directory / name, "missing")
            if (directory / name).stat().st_size != size:
                raise _make_damage_error(directory / name)
        checksums = {name: checksum for name, (_, checksum) in files.items()}
        return cls(directory.absolute(), metadata, checksums, settings)

    def list_files(self, prefix: str) -> list[str]:
        """Return the names of the files that are at or below the relative path `prefix`."""
        return [name for name in self.checksums if f"{name}/".startswith(f"{prefix}/")]

    def get_verified_path(self, name: str) -> Path:
        """Return the path of a file or subdirectory, after verifying its checksums."""
        if not self.list_files(name):
            raise _make_damage_error(self.directory / MANIFEST_FILE)
        for file_name in self.list_files(name):
            if file_name not in self._verified_names:
                if _compute_checksum(self.directory / file_name) != self.checksums[file_name]:
                    raise _make_damage_error(self.directory / file_name)
                self._verified_names.add(file_name)
        return self.directory / name

    def get_optional_path(self, name: str) -> Path | None:
        return self.get_verified_path(name) if self.list_files(name) else None

    def get_settings(self, settings_class: type[Settings]) -> Settings:
        """Return the stored instance of a class of OPTION_SECTIONS or CONSTANT_SECTIONS."""
        settings: Settings = self._settings[settings_class]
        return settings

    @cached_property
    def language(self) -> Language:
        code, phones = (
            self.get_settings(LanguageOptions).lang,
            self.get_settings(PronunciationOptions).phones,
        )
        return load_language(code, phones, self.get_optional_path(OVERRIDES_FILE))
