"""A recogniser of Korean phonemic syllables with a noisy channel, on the demo's GMM."""

import pytest

from helpers import run_command, write_file
from syllaba.api import Recogniser
from syllaba.data.datadir import read_table


def pack_model(demo, work_dir, system, *extra_options, **run_options):
    parts = {"train": demo / "data/train", "model": demo / "exp/tri3"}
    parts |= {
        name: work_dir / name
        for name in ("units", "plain-lang", "lms", "lang", "graph", "lattices")
    }
    options = [f"--{name}={path}" for name, path in parts.items()]
    return run_command(
        "steps/pack_model.py",
        *options,
        *extra_options,
        work_dir / system,
        work_dir / "model",
        **run_options,
    )


@pytest.fixture(scope="module")
def work_dir(demo, tmp_path_factory):
    work_dir, corpus, model = (
        tmp_path_factory.mktemp("sounds"),
        demo / "data/corpus",
        demo / "exp/tri3",
    )
    commands = """
        local/make_sound_pairs.py --lang ko --nj 1 --text TEXT TRAIN DEV pairs
        steps/prepare_units.py --lang ko --units syllable --spells-sounds true --text pairs/sound \
            pairs/train.txt pairs/dev.txt DICT units
        steps/build_lms.py units lms
        utils/prepare_lang.py units/dict plain-lang
        utils/format_lm.py plain-lang lms lang
        utils/make_graph.py lang MODEL graph
        steps/decode.py --nj 1 MODEL graph FEATURES lattices
        steps/rescore.py --nj 1 lang lattices rescored
        steps/train_channel.py --lang ko --nj 1 pairs/sound pairs/spelling channel
        steps/tune_channel.py --lang ko --nj 1 --sets dev --channel channel lang DEV rescored system
    """
    paths = {"TRAIN": corpus / "train/text", "DEV": corpus / "dev/text", "MODEL": model}
    paths |= {"TEXT": demo / "data/text", "DICT": demo / "data/local/dict"}
    paths |= {"FEATURES": demo / "data/dev"}
    for line in commands.strip().splitlines():
        run_command(*(paths.get(word, word) for word in line.split()), cwd=work_dir)
    pack_model(demo, work_dir, "system", "--channel", work_dir / "channel")
    return work_dir


def test_transcripts_equal_the_recipes_and_words_have_timestamps(demo, work_dir):
    transcripts = list(Recogniser(work_dir / "model").transcribe_all([demo / "data/dev"]))
    assert {transcript.name: transcript.text for transcript in transcripts} == read_table(
        work_dir / "system/dev.txt"
    )
    for transcript in transcripts:
        assert [word.text for word in transcript.words] == transcript.text.split()
        assert all(0 <= word.start < word.end <= transcript.duration for word in transcript.words)


def test_phonemic_output_is_never_packed_without_a_channel(demo, work_dir):
    assert "name it with --channel" in pack_model(demo, work_dir, "system", status=1).stderr
    write_file(work_dir / "sounds/system.json", '{"weights": {}, "spells_sounds": true}')
    assert "has phonemic output" in pack_model(demo, work_dir, "sounds", status=1).stderr


def test_lm_adaptation_changes_the_channels_orthography(work_dir, clips, tmp_path):
    """있어요 and 이써요 are homophones."""
    clip = next(clip for clip in clips if "있어요" in clip.text.split())
    text = write_file(tmp_path / "text.txt", f"{clip.text.replace('있어요', '이써요')}\n" * 20)
    words, before = write_file(tmp_path / "words.txt", "깻잎"), Recogniser(work_dir / "model")
    after = before.adapt(tmp_path / "new", text=text, words=words, text_weight=0.9)
    assert "있어요" in before.transcribe(clip.path).text
    assert "이써요" in after.transcribe(clip.path).text
    assert "깬닙" in (tmp_path / "new/graph/words.txt").read_text().split()
