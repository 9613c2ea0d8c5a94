import random
import re

import numpy as np
import pytest

from helpers import run_command, write_file
from syllaba.core.errors import SyllabaError
from syllaba.g2p.alignment import align_graphemes
from syllaba.g2p.model import G2pModel
from syllaba.g2p.options import G2pOptions
from syllaba.g2p.training import train_g2p


def pronounce_toy_word(word):
    """c is soft before e and i, x is two phones, and h is silent."""
    return tuple(
        re.sub("c(?=[ei])", "s", word).replace("c", "k").replace("x", "ks").replace("h", "")
    )


def generate_toy_words(seed, count):
    rng = random.Random(seed)

    def generate_syllable():
        return rng.choice("ctxhmn") + rng.choice("aeio")

    return sorted(
        {"".join(generate_syllable() for _ in range(rng.randint(1, 4))) for _ in range(count)}
    )


def build_toy_lexicon(words):
    return [(word, pronounce_toy_word(word)) for word in words]


@pytest.fixture(scope="module")
def model():
    return train_g2p(build_toy_lexicon(generate_toy_words(1, 400)), G2pOptions())


def test_alignment_finds_empty_and_two_phone_chunks():
    aligned = align_graphemes(build_toy_lexicon(["hexa", *generate_toy_words(1, 200)]))
    assert aligned[0] == [(), ("e",), ("k", "s"), ("a",)]


def test_alignment_keeps_every_phone_of_any_entry():
    rng = random.Random(2)

    def sample_symbols(symbols):
        return rng.choices(symbols, k=rng.randint(1, 12))

    entries = [
        ("".join(sample_symbols("abก学")), tuple(sample_symbols("pqrs"))) for _ in range(200)
    ]
    entries += [("a" * 64, ("p",)), ("b", ("q",) * 128), ("ab" * 32, tuple("pqrs" * 32))]
    for (word, phones), chunks in zip(entries, align_graphemes(entries), strict=True):
        assert len(chunks) == len(word)
        assert sum(chunks, ()) == phones


def test_model_generalises_to_unseen_words(model):
    words = sorted(set(generate_toy_words(3, 300)) - set(generate_toy_words(1, 400)))
    predictions = zip(words, model.predict_pronunciations(words), strict=True)
    assert sum(p.phones == pronounce_toy_word(word) for word, p in predictions) >= 0.98 * len(words)
    assert model.predict_pronunciations(["zebra", "", "h", "ta" * 40]) == [None] * 4


def test_hangul_blocks_share_jamo_trees():
    lexicon = [("가", ("k", "a")), ("노", ("n", "o")), ("고", ("k", "o")), ("마", ("m", "a"))]
    assert train_g2p(lexicon, G2pOptions(context=1)).predict_pronunciations(["나"])[0].phones == (
        "n",
        "a",
    )


def test_stored_model_is_deterministic_and_has_no_pickle(model, tmp_path):
    model.save(tmp_path / "one")
    train_g2p(build_toy_lexicon(generate_toy_words(1, 400))[::-1], G2pOptions()).save(
        tmp_path / "two"
    )
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    with np.load(tmp_path / "one", allow_pickle=False) as arrays:
        assert all(arrays[name].dtype != object for name in arrays)
    words = generate_toy_words(4, 50)
    assert G2pModel.load(tmp_path / "one").predict_pronunciations(
        words
    ) == model.predict_pronunciations(words)


def test_corrupt_model_is_rejected_or_equivalent(model, tmp_path):
    model.save(path := tmp_path / "model")
    content, rng, rejected_count = path.read_bytes(), random.Random(5), 0
    for _ in range(300):
        offset = rng.randrange(len(content))
        path.write_bytes(
            content[:offset] + rng.choice([b"", rng.randbytes(1) + content[offset + 1 :]])
        )
        try:
            assert G2pModel.load(path).predict_pronunciations(
                ["cexa"]
            ) == model.predict_pronunciations(["cexa"])
        except SyllabaError:
            rejected_count += 1
    assert rejected_count > 200


def test_bootstrap_loop(tmp_path):
    # The seed never shows c before i, so the trees disagree there.
    entries = build_toy_lexicon(word for word in generate_toy_words(1, 200) if "ci" not in word)
    lines = [f"{word}\t{' '.join(phones)}" for word, phones in entries]
    seed = write_file(tmp_path / "seed.txt", "\r\n".join(["\ufeff<unk> SPN", "mimi t o", *lines]))
    words = write_file(tmp_path / "words.txt", f"<eps> 0\ntamota\nnocime\nzebra\n{entries[0][0]}\n")
    model, output_dir = tmp_path / "g2p.npz", tmp_path / "proposals"
    run_command("steps/train_g2p.py", seed, model)
    assert (
        "zebra"
        in run_command("steps/apply_g2p.py", "--known", seed, model, words, output_dir).stderr
    )
    assert (output_dir / "unpronounced.txt").read_text() == "zebra\n"
    assert (output_dir / "lexicon.txt").read_text().splitlines()[1:] == ["tamota t a m o t a"]
    low_certainty, high_certainty = map(
        float, (output_dir / "certainty.txt").read_text().split()[1::2]
    )
    assert low_certainty < high_certainty
    corrections = ["nocime n o s i m e", "zebra z e b r a", "mimi m i m i"]
    run_command(
        "steps/train_g2p.py",
        seed,
        write_file(tmp_path / "fixes.txt", "\n".join(corrections)),
        model,
    )
    run_command("steps/apply_g2p.py", model, tmp_path / "fixes.txt", output_dir)
    assert set((output_dir / "lexicon.txt").read_text().splitlines()) == set(corrections)
    run_command("steps/apply_g2p.py", "--limit", 1, model, words, output_dir)
    assert len((output_dir / "lexicon.txt").read_text().splitlines()) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [("a a\nb\n", "seed:2: b"), ("", "no entry"), ("a" * 65 + " a", "at most 64")],
)
def test_invalid_training_lexicon_is_reported(tmp_path, text, message):
    completed = run_command(
        "steps/train_g2p.py", write_file(tmp_path / "seed", text), tmp_path / "model", status=1
    )
    assert message in completed.stderr


def test_commands_read_cmudict_format(tmp_path):
    seed = write_file(tmp_path / "seed", ";;; about\nta t a\nta(2) t a a # rare\nto ma\tt o m a\n")
    words = write_file(tmp_path / "words", "# to do\nta 12\nto ma\t7\nmata(2) 3\n")
    run_command("steps/train_g2p.py", seed, tmp_path / "model")
    assert set(G2pModel.load(tmp_path / "model").letters) == {"", *"taom▁"}
    run_command("steps/apply_g2p.py", "--known", seed, tmp_path / "model", words, tmp_path / "out")
    assert (tmp_path / "out/certainty.txt").read_text().split()[::2] == ["mata"]
