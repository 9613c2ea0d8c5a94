from syllaba.api import Passage, Transcript, Word
from syllaba.inference.formats import format_srt, write_transcript
from syllaba.languages import load_language


def make_transcript(words, name="talk"):
    return Transcript(name, words[-1].end, "", [Passage("", 0, words[-1].end, words)])


def test_srt_cues_split_at_gaps_and_at_the_column_limit():
    words = [Word("今天", 3599 + n / 10, 3599.1 + n / 10, 1) for n in range(11)]
    lines = format_srt(make_transcript([*words, Word("好", 3661, 3661.25, 1)]), load_language("zh"))
    assert list(lines) == [
        *("1", "00:59:59,000 --> 01:00:00,000", "今天" * 10, ""),
        *("2", "01:00:00,000 --> 01:00:00,100", "今天", ""),
        *("3", "01:01:01,000 --> 01:01:01,250", "好", ""),
    ]


def test_utterance_id_cannot_escape_the_output_directory(tmp_path):
    transcript = make_transcript([Word("a", 0, 1, 0.5)], "/../x")
    write_transcript(transcript, "ctm", load_language("generic"), tmp_path / "out")
    assert (tmp_path / "out/__/x.ctm").read_text() == "/../x 1 0.00 1.00 a 0.50\n"
