"""A recipe's command line, conf files and work directory."""

from dataclasses import astuple, dataclass
from pathlib import Path

from syllaba.pipeline.options import Options, option, path_option


@dataclass(frozen=True)
class RecipeOptions(Options):
    corpus: Path | None = path_option("corpus directory or manifest; without it, it is downloaded")
    text: Path | None = path_option("LM training text: a file, or a directory of sources")
    workdir: Path | None = path_option(
        "where data/, exp/ and model/ go (default: the recipe's directory)"
    )
    stage: int = option(0, "first stage to run; earlier ones are only checked")
    stop_stage: int = option(99, "last stage to run")
    systems: tuple[str, ...] = option(("main",), "systems to build; SYSTEM.KEY sets a key for one")
    studies: bool = option(True, "run the recipe's studies after its systems")
    lm_arpa: Path | None = path_option("your own ARPA model, used in place of training one")
    default_corpus: str = option("", "read conf/NAME.conf too, unless another layout is set")


@dataclass(frozen=True)
class SystemFiles(Options):
    """The keys that steps/check_inputs.py validates for each system. Other groups declare them."""

    in_recipes = False
    phones: str = option("default", "the phone set that your files use")
    overrides: Path | None = path_option("your pronunciation overrides")
    lexicon: Path | None = path_option("your lexicon.txt or lexiconp.txt")
    questions: Path | None = path_option("your tree questions")
    variants: tuple[str, ...] = option((), "names that your variant rules must define")
    variant_rules: Path | None = path_option("your variant rules")
    lm_arpa: Path | None = path_option("your ARPA model")

    def list_paths(self) -> list[Path]:
        return [value for value in astuple(self) if isinstance(value, Path)]


@dataclass(frozen=True)
class PronunciationFiles(Options):
    """The user's files that steps/pack_model.py copies. Other groups declare the keys."""

    in_recipes = False
    lexicon: Path | None = path_option("your lexicon, if the units were made with one")
    overrides: Path | None = path_option("your overrides, if the units were made with them")
