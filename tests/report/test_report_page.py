import base64
import csv
import io
import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

from helpers import write_file

# The sandbox does not start as root. No name resolves, as on a machine that is offline.
CHROMIUM = [
    *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--window-size=500,800"),
    *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
]


@pytest.fixture(scope="module")
def observed(reported, tmp_path_factory):
    """What visit.js saw in a copy of the page, far from its work directory."""
    if not shutil.which("chromium"):
        pytest.skip("install chromium to test the page in a browser")
    directory = tmp_path_factory.mktemp("browser")
    visit = Path(__file__).with_name("visit.js").read_text(encoding="utf-8")
    page = write_file(
        directory / "page.html", f"{reported.read_output('report.html')}<script>{visit}</script>"
    )
    options = [f"--user-data-dir={directory}/profile", "--enable-logging=stderr", "--dump-dom"]
    process = subprocess.run(
        [*CHROMIUM, *options, page.as_uri()], capture_output=True, text=True, check=True
    )
    assert ":CONSOLE" not in process.stderr
    return json.loads(
        unquote(base64.b64decode(re.search("<body.*?>(.*)</body>", process.stdout)[1]))
    )


def test_page_has_no_external_references(reported):
    page = reported.read_output("report.html")
    assert not re.search(r'(src|href)="(?!#)|url\(|@import|https?:', page)


def test_it_opens_on_the_best_systems_worst_utterances(observed):
    assert observed["system"] == "strong"
    assert observed["opening"][:4] == ["b1", "c07", "a1", "a2"]
    assert (len(observed["opening"]), len(set(observed["all"]))) == (25, 44)


def test_errors_are_aligned_with_references(observed):
    assert observed["worst"] == [
        ["s", "今天", "明天"],
        ["c", "下雨"],
        ["d", "了", ""],
        ["c", "吗"],
        ["i", "", "呢"],
        ["i", "", "啊"],
    ]


def test_search_finds_either_side_whatever_its_spacing(observed):
    assert observed["searches"] == [["a1"], ["a2"], ["b1"], ["c07"], []]


def test_confusions_and_speakers_filter_utterances(observed):
    assert observed["confusions"] == ["ข้าว → ข่าว", "1", "今天 → 明天", "1"]
    assert (observed["confused"], observed["widened"]) == (["a1"], "44 of 44 utterances")
    assert observed["spoken"] == ["b1", "b2"]


def test_speakers_figures_equal_the_tables(observed, reported):
    def read_speaker_rows(score):
        text = reported.read_output(f"scores/{score}/per_speaker.tsv")
        return list(csv.DictReader(io.StringIO(text), delimiter="\t"))

    displayed = {
        name: [float(rate), *counts[:2]] for name, rate, _, *counts in observed["speakers"]
    }
    assert displayed == {
        row["speaker"]: [float(row["rate"]), row["errors"], row["total"]]
        for row in read_speaker_rows("strong/dev_word")
    }
    assert sorted(observed["weak"]) == sorted(
        row["errors"] for row in read_speaker_rows("weak/dev_char")
    )


def test_markup_is_escaped(observed, reported):
    assert observed["markup"] == [reported.markup] * 2
    assert observed["title"] == reported.markup
    # The data, the page's script and visit.js; no image.
    assert observed["elements"] == [3, 0]


def test_studies_and_training_are_plotted(observed):
    assert {"kn: 300.00 at 1", "tri: -46.25 at 3"} <= set(observed["curves"])


def test_the_worst_utterances_can_be_played(observed):
    assert observed["playable"] == ["dev b1", "dev c07"]
    assert observed["mp3"] == "probably"
    assert observed["playing"] == ["Stop", "data:audio/mpeg"]


def test_it_fits_a_narrow_screen(observed):
    assert observed["width"] == 320


def test_headline_rate_does_not_wrap(observed):
    assert observed["headlineLineCounts"] == [1, 1]
