import numpy as np
import pytest

from helpers import run_command, write_file
from saving import write_audio, write_data_dir
from syllaba.data.audio import MAX_UTTERANCE_SECONDS, MIN_SAMPLE_RATE

SPEAKERS = {f"{speaker}-1": speaker for speaker in "abcdef"}


def test_a_recipe_reports_all_errors_together_before_any_work(tmp_path):
    corpus = write_data_dir(tmp_path / "corpus", SPEAKERS)
    write_file(corpus / "text", (corpus / "text").read_text() + "a-1 또\n")
    write_file(corpus / "wav.scp", (corpus / "wav.scp").read_text().replace("b-1.wav", "b-1.wav |"))
    (corpus / "wav/c-1.wav").unlink()
    write_audio(corpus / "wav/d-1.wav", np.zeros(8000))
    write_file(tmp_path / "text/good.txt", "학교\n")
    (tmp_path / "text/old.txt").write_bytes("ok\n학교\n".encode("euc-kr"))
    write_file(tmp_path / "lexicon.txt", "학교\n집 zz9\n")
    write_file(tmp_path / "overrides.txt", "학교 abc\n집 지브로\n")
    write_file(tmp_path / "lm.arpa", "\\data\\\nngram 1=3\n\\1-grams:\n-1 <s>\n")
    files = ["--lexicon", "lexicon.txt", "--overrides", "overrides.txt", "--own.lm-arpa", "lm.arpa"]
    files += ["--questions", write_file(tmp_path / "questions.txt", "SIL zz8\n")]
    files += [
        "--variants",
        "all",
        "--variant-rules",
        write_file(tmp_path / "own.rules", "nonsense\n"),
    ]
    arguments = ["--corpus", "corpus", "--text", "text", "--systems", "own", "--workdir", "work"]
    script = ["egs/generic/run.sh", "--lang", "ko", "--nj", 1]
    errors_text = run_command(*script, *arguments, *files, status=1, cwd=tmp_path).stderr
    for expected in [
        "corpus/text:7: a-1 is a duplicate of line 1",
        "b-1: the wav.scp command",
        "corpus/wav.scp:3: c-1 names",
        "d-1.wav: all silent",
        "old.txt:2: not utf-8 text",
        "lexicon.txt:1: 학교: has no phones",
        "lexicon.txt:2: 집: unknown phone 'zz9'",
        "overrides.txt:1: 학교",
        "overrides.txt:2: 집",
        "questions.txt:1: unknown phone 'zz8'",
        "own.rules:1: expected",
        "lm.arpa:4: the file is truncated",
    ]:
        assert expected in errors_text
    assert not list(tmp_path.glob("work/*/[!.]*"))


def test_damaged_audio_is_listed_but_is_an_error_only_above_half(tmp_path):
    corpus = write_data_dir(tmp_path / "corpus", SPEAKERS)
    command = ["steps/check_inputs.py", "--lang", "ko", "--nj", 1, corpus]
    write_file(corpus / "wav/a-1.wav", "")
    write_audio(corpus / "wav/b-1.wav", np.r_[np.zeros(16000), 0.5])
    run_command(*command, tmp_path / "out")
    (line,) = (tmp_path / "out/unusable_audio.txt").read_text().splitlines()
    assert line.startswith(f"a-1: {corpus}/wav/a-1.wav: not readable as audio")
    for name in "bcd":
        write_audio(corpus / f"wav/{name}-1.wav", np.zeros(0))
    assert (
        "most of the audio of train" in run_command(*command, tmp_path / "again", status=1).stderr
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "the language generic needs --lexicon"),
        (["--lang", "ko", "--test-sets", "tset"], "unknown set 'tset'; did you mean 'test'?"),
        (["--lang", "ko", "--dev-groups", "a", "--test-groups", "a"], "a is in both"),
        (["--lang", "ko", "--layout", "folder"], "check --corpus and --layout"),
    ],
)
def test_keys_that_conflict_with_the_corpus_are_refused(options, message, tmp_path):
    corpus = write_data_dir(tmp_path / "corpus", SPEAKERS)
    completed = run_command(
        "steps/check_inputs.py", "--nj", 1, *options, corpus, tmp_path / "out", status=1
    )
    assert message in completed.stderr


def test_an_utterance_past_the_limit_is_refused_but_its_segments_are_not(tmp_path):
    corpus = write_data_dir(tmp_path / "corpus", {"a": "a"})
    hum = np.resize(np.int16([900, -900]), (MAX_UTTERANCE_SECONDS + 1) * MIN_SAMPLE_RATE)
    write_audio(corpus / "wav/a.wav", hum, MIN_SAMPLE_RATE)
    command = ["steps/check_inputs.py", "--lang", "ko", "--nj", 1, corpus, tmp_path / "out"]
    assert "a.wav: lasts over 30 minutes" in run_command(*command, status=1).stderr
    write_file(corpus / "segments", "a a 60 70\n")
    run_command(*command)


def test_errors_beyond_the_first_ten_are_in_the_log(tmp_path):
    rows = "".join(f"{number}.wav,말\n" for number in range(30))
    manifest = write_file(tmp_path / "list.csv", f"path,text\n{rows}")
    completed = run_command(
        "steps/check_inputs.py", "--lang", "ko", manifest, tmp_path / "out", status=1
    )
    assert "and 20 more" in completed.stderr
    assert "list.csv:31: the audio file" in (tmp_path / "out.failed.log").read_text()


def test_an_8_khz_corpus_trains_at_8_khz_unless_sample_rate_is_set(tmp_path):
    corpus = write_data_dir(tmp_path / "corpus", SPEAKERS)
    for path in corpus.glob("wav/*.wav"):
        write_audio(path, None, 8000)
    command = ["egs/generic/run.sh", "--lang=ko", "--nj=1", "--stop-stage=3", "--corpus", corpus]
    command += ["--workdir", tmp_path / "work"]
    run_command(*command)
    assert '"sample_rate": 8000' in (tmp_path / "work/data/test/.step.json").read_text()
    assert "from 8000 to 16000" in run_command(*command, "--sample-rate=16000", "--dry-run").stdout
