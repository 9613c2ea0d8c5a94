"""The whole sequence from a dictionary and an LM to HCLG.

A recipe runs its three stages as separate steps, so that each is skipped when it is up to date:
`write_lang` (utils/prepare_lang.py), `format_lm` (utils/format_lm.py) and `make_graph`
(utils/make_graph.py).
"""

from pathlib import Path

from syllaba.graph.grammar import ArpaFiles, CompiledGrammar
from syllaba.graph.hclg import make_graph
from syllaba.lexicon import LangOptions
from syllaba.lexicon.dictionary import Dictionary
from syllaba.lexicon.lang import write_lang


def compile_decoding_graph(
    dictionary: Dictionary,
    options: LangOptions,
    grammar: ArpaFiles | CompiledGrammar,
    model_dir: Path,
    *,
    lang_dir: Path,
    graph_dir: Path,
    encoding: str = "utf-8",
) -> None:
    """Create `lang_dir`, with L and the LMs, and `graph_dir`, with HCLG.fst for `model_dir`.

    `encoding` is that of `options.questions`.
    """
    for directory in (lang_dir, graph_dir):
        directory.mkdir(parents=True, exist_ok=True)
    write_lang(dictionary, lang_dir, options, encoding)
    grammar.add_to_lang(lang_dir)
    make_graph(lang_dir, model_dir, graph_dir, scratch_dir=graph_dir)
