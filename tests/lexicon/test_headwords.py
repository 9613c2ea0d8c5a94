import pytest

from helpers import run_command, write_file
from syllaba.data.datadir import DataDir
from syllaba.languages import load_language
from syllaba.lexicon.headwords import HeadwordMatcher
from syllaba.lexicon.lang import convert_transcripts_to_ids, read_symbols

LEXICON = "i a\nlike l a k\nnew n u\nnew york\tn u j o k\ndon't d o n t\nu.s. j u e s\nus a s\n"
CLEAN_TEXT = "u1 i like new york\nu2 don't like us\nu3 new u.s.\n"
WRITTEN_TEXT = "u1 I like New York.\nu2 “Don’t — like us!”\nu3 NEW (U.S.)\n"


@pytest.mark.parametrize(
    ("headwords", "text", "expected"),
    [
        ("hello world", "Hello, «WORLD» !", "hello world"),
        ("HELLO WORLD", "hello, there world.", "HELLO THERE WORLD"),
        ("Polish polish US us", "Polish polish. POLISH US, Us", "Polish polish polish US us"),
        ("u.s. u.s us dr.", "U.S., us. Dr.", "u.s. us dr."),
        ("'em em dogs' dogs it's", "'Em 'em' dogs', 'dogs It’s", "'em 'em dogs' dogs it's"),
        ("well maybe a-b", "Well—maybe...well,maybe A-B. b-a", "well maybe well maybe a-b b-a"),
        ("a . &", "a . & %", "a . & %"),
        ("ılık ilik iyi", "Ilık İlik İyi", "ılık ilik iyi"),
        ("नमस्ते", "नमस्ते।", "नमस्ते"),
        ("a b a▁b a▁b▁c", "A b c. (a B) a, b a", "a▁b▁c a▁b a b a"),
        ("st.▁louis", "St. Louis,", "st.▁louis"),
    ],
)
def test_tokens_match_headwords(headwords, text, expected):
    assert HeadwordMatcher(set(headwords.split())).match_tokens(text.split()) == expected.split()


def prepare_dictionaries(directory, text, lexicon):
    transcripts, options = write_file(directory / "text", text), ["--lexicon", lexicon]
    write_file(directory / "lm/extra.txt", "".join(line[3:] for line in text.splitlines(True)))
    run_command("steps/prepare_dict.py", *options, transcripts, directory / "dict")
    inputs = ["--text", directory / "lm", transcripts, transcripts, directory / "dict"]
    run_command("steps/prepare_units.py", *options, *inputs, directory / "units")
    paths = [*directory.glob("units/**/*.txt"), *directory.glob("dict/*.txt")]
    return {path.relative_to(directory): path.read_text() for path in paths}


def test_written_text_gives_same_dictionaries_labels_and_lm_text_as_clean_text(tmp_path):
    lexicon = write_file(tmp_path / "lexicon.txt", LEXICON)
    expected = prepare_dictionaries(tmp_path / "clean", CLEAN_TEXT, lexicon)
    assert prepare_dictionaries(tmp_path, WRITTEN_TEXT, lexicon) == expected
    sentences = ["i like new▁york", "don't like us", "new u.s."]
    assert (tmp_path / "units/sources/extra.txt").read_text().splitlines() == sentences
    assert (tmp_path / "dict/text").read_text().startswith("u1 i like new▁york\n")
    run_command("utils/prepare_lang.py", tmp_path / "dict", tmp_path / "lang")
    data = DataDir({"text": dict(line.split(" ", 1) for line in WRITTEN_TEXT.splitlines())})
    word_ids = read_symbols(tmp_path / "lang/words.txt")
    labels = convert_transcripts_to_ids(tmp_path / "lang", data)[1]
    assert list(labels.values()) == [[word_ids[w] for w in s.split()] for s in sentences]
    assert load_language("generic").join_words(sentences[0].split()) == "i like new york"


def test_units_keep_the_case_of_the_users_lm(tmp_path):
    options = ["--lexicon", write_file(tmp_path / "lexicon.txt", LEXICON)]
    text = write_file(tmp_path / "text", "u1 Like us.\n")
    unigrams = "".join(f"-0.6\t{word}\n" for word in ("<s>", "</s>", "LIKE", "US"))
    arpa = write_file(
        tmp_path / "lm.arpa", f"\\data\\\nngram 1=4\n\n\\1-grams:\n{unigrams}\n\\end\\\n"
    )
    run_command("steps/prepare_dict.py", *options, text, tmp_path / "dict")
    inputs = ["--arpa", arpa, text, text, tmp_path / "dict"]
    run_command("steps/prepare_units.py", *options, *inputs, tmp_path / "units")
    assert (tmp_path / "units/dict/lexicon.txt").read_text() == "<unk> SPN\nLIKE l a k\nUS a s\n"
    assert (tmp_path / "units/heldout.txt").read_text() == "LIKE US\n"


def test_scoring_units_ignore_case_and_surrounding_punctuation():
    units = load_language("generic").scoring_units()
    assert units["word"]("“Don’t” — go, U.S. 5%!") == ["don't", "go", "u.s", "5%"]
    assert units["char"]("It's A.") == list("it'sa")


def test_high_training_oov_rate_stops_the_step(tmp_path):
    options = ["--lexicon", write_file(tmp_path / "lexicon.txt", LEXICON)]
    text = write_file(tmp_path / "text", "u1 I like Oslo, Rome, Rome. I like us, I like\n")
    result = run_command("steps/prepare_dict.py", *options, text, tmp_path / "dict", status=1)
    assert "30.00% of the text, have no pronunciation: rome, oslo." in result.stderr
    assert "steps/apply_g2p.py" in result.stderr
    write_file(text, "u1 I like Oslo, I like us\n")
    run_command("steps/prepare_dict.py", *options, text, tmp_path / "dict")
    assert (tmp_path / "dict/unpronounced.txt").read_text() == "oslo 1\n"
