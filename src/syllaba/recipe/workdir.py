"""The layout of a recipe's work directory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from syllaba.core.errors import SyllabaError

# What recipes write in data/ and exp/, besides the outputs of each set and system. Stage 0 is left
# out: its download/ and data/synthetic/ are the input of the other stages.
DATA_OUTPUTS = (
    *("checked", "imported", "corpus", "augmented", "text", "test_text", "train", "lang"),
    *("lm_text", "domain_lms", "local/dict", "local/sound_pairs"),
)
EXP_OUTPUTS = (
    *("mono", "tri1", "tri2", "tri3", "mdl_5", "mdl_10", "mdl_15", "mdl_20", "models", "decodes"),
    *("channel", "systems", "studies", "scores", "results.tsv", "lm_results.tsv", "RESULTS.md"),
    *("report.html", "best_system.txt"),
)


def list_decoded_sets(conf: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys(["dev", *conf.get("test_sets", "test").split()]))


@dataclass(frozen=True)
class WorkDir:
    root: Path

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def exp(self) -> Path:
        return self.root / "exp"

    def get_model_dir(self, conf: Mapping[str, str]) -> Path:
        """Return the last acoustic model of a run. Graphs and decode dirs go inside it."""
        if conf.get("encoder"):
            return self.exp / "encoder_model"
        return self.exp / ("network" if int(conf.get("network_epochs", 0)) else "tri3")

    def get_local_dir(self, system: str) -> Path:
        """Return the directory of the system's units/, lang/ and lm/."""
        return self.data / "local" / system

    def get_lang_dir(self, system: str) -> Path:
        return self.data / f"lang_{system}"

    def get_system_dir(self, system: str) -> Path:
        """Return the directory of the system's tuned weights and hypotheses."""
        systems_dir = self.exp / "systems"
        if not systems_dir.is_dir():
            raise SyllabaError(f"{self.root} is not a work directory that has exp/systems")
        return systems_dir / system

    def list_outputs(self, conf: Mapping[str, str]) -> Iterator[Path]:
        """Yield each file or directory that a run with `conf` may write from stage 1 on."""
        yield from (self.data / name for name in (*DATA_OUTPUTS, *list_decoded_sets(conf)))
        if conf.get("encoder"):
            yield self.exp / "encoder"
            yield from (self.data / f"{x}_encoder" for x in ("train", *list_decoded_sets(conf)))
        systems = [*conf.get("systems", "main").split(), *conf.get("rivals", "").split()]
        systems += (key.rpartition(".")[0] for key in conf if "." in key)
        for system in dict.fromkeys(systems):
            yield from (self.get_local_dir(system) / name for name in ("units", "lang", "lm"))
            yield self.get_lang_dir(system)
        yield from (self.exp / name for name in EXP_OUTPUTS)
        yield from (self.get_model_dir(conf), self.root / "model")


def get_graph_dir(model_dir: Path, system: str) -> Path:
    return model_dir / f"graph_{system}"


def get_decode_dir(model_dir: Path, system: str, set_name: str, *, is_rescored: bool) -> Path:
    return model_dir / f"decode_{system}_{set_name}{'_rescored' if is_rescored else ''}"
