"""Pronunciation variants from rules, and the treatments of elided phones."""

from dataclasses import dataclass
from pathlib import Path

from syllaba.pipeline.options import Options, option, path_option

ALL_RULES = "all"


@dataclass(frozen=True)
class VariantOptions(Options):
    variants: tuple[str, ...] = option((), "names of the rules that add pronunciations, or all")
    variant_rules: Path | None = path_option("your rule file, in place of the language's")
    elided_phones: str = option(
        "dropped",
        "how to model a phone that a rule deletes",
        choices=("dropped", "zero_length", "fused"),
    )
    variant_probability: float = option(
        1.0,
        "each rule application scales a pronunciation's probability by this",
        minimum=0.001,
        maximum=1,
    )

    def get_rule_path(self, language_code: str) -> Path:
        languages_dir = Path(__file__).parents[2] / "languages"
        return self.variant_rules or languages_dir / language_code / "variants.rules"

    def get_step_inputs(self, language_code: str) -> dict[str, list[Path]]:
        """Return the implicit inputs of a step that applies the rules."""
        path = self.get_rule_path(language_code)
        return {"rules": [path] if self.variants and path.exists() else []}
