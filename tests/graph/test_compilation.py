import pytest

from helpers import write_file
from syllaba.core.errors import SyllabaError
from syllaba.graph.compilation import compile_decoding_graph
from syllaba.graph.grammar import ArpaFiles, CompiledGrammar
from syllaba.lexicon import LangOptions
from syllaba.lexicon.dictionary import Dictionary


def compile_demo_graph(demo, grammar, output_dir):
    dictionary = Dictionary.read(demo / "data/local/main/units/dict")
    directories = {"lang_dir": output_dir / "lang", "graph_dir": output_dir / "graph"}
    compile_decoding_graph(dictionary, LangOptions(), grammar, demo / "exp/tri3", **directories)


def test_graph_equals_that_of_the_recipe_steps(demo, tmp_path):
    compile_demo_graph(demo, ArpaFiles.from_lm_dir(demo / "data/local/main/lm"), tmp_path)
    for name, expected_dir in (("lang", "data/lang_main"), ("graph", "exp/tri3/graph_main")):
        for path in filter(lambda path: path.is_file(), (tmp_path / name).rglob("*")):
            expected_path = demo / expected_dir / path.relative_to(tmp_path / name)
            assert path.read_bytes() == expected_path.read_bytes(), path
    assert (tmp_path / "graph/HCLG.fst").exists()
    assert (tmp_path / "lang/G.carpa").exists()


def test_compiled_grammar_with_other_words_is_rejected(demo, tmp_path):
    write_file(tmp_path / "other/words.txt", "<eps> 0\nword 1\n")
    with pytest.raises(SyllabaError, match="made for other units"):
        compile_demo_graph(demo, CompiledGrammar(tmp_path / "other"), tmp_path)
