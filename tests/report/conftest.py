"""A small work directory with known errors, and text that looks like markup."""

import json

import numpy as np
import pytest
import soundfile

from helpers import run_command, write_file
from syllaba.data.datadir import DataDir, write_table
from syllaba.pipeline.manifest import StepManifest
from syllaba.report.sections import Plot, Section, write_sections

MARKUP = (
    "</script><script>document.title='ran'</script><img src=x onerror=document.title='ran'><!--"
)
REFERENCES = {
    "a1": "กิน ข้าว แล้ว",
    "a2": "학교에 간다",
    "b1": "今天 下雨 了 吗",
    "b2": MARKUP,
    **{f"c{index:02}": "one two" for index in range(40)},
}
SYSTEMS = {
    "weak": {"a1": "กิน ข่าว แล้ว", "a2": "", "b2": MARKUP},
    "strong": REFERENCES | {"a1": "กิน ข่าว แล้ว", "b1": "明天 下雨 吗 呢 啊", "c07": "one two 1<2"},
}
STUDY = [
    Section(
        f"Orders {MARKUP}",
        [MARKUP],
        [["name", "size"], [MARKUP, 1234]],
        [Plot(MARKUP, "perplexity", {MARKUP: [(1, 310.5), (2, 120.25)], "kn": [(1, 300.0)]})],
    )
]


class WorkDir:
    def __init__(self, directory):
        self.directory, self.exp = directory, directory / "exp"
        self.markup = MARKUP
        # Each second of the recording has its own pitch: 200 Hz, 250 Hz and so on.
        hertz = np.repeat(200 + 50 * np.arange(len(REFERENCES)), 16000)
        tones = 0.3 * np.sin(2 * np.pi * hertz * np.arange(hertz.size) / 16000)
        soundfile.write(directory / "tones.wav", tones, 16000)
        train = {f"{speaker}{n}": f"text {n}" for speaker in "tu" for n in range(6)}
        self._write_set("train", train | {"u4": MARKUP})
        for name in ("dev", "test"):
            self._write_set(name, REFERENCES)
            for system, text in SYSTEMS.items():
                (self.exp / system).mkdir(parents=True, exist_ok=True)
                write_table(self.exp / system / f"{name}.txt", text)
        write_file(directory / "text/news.txt", "학교 에 간다\n")
        # Speaker u has a low log-likelihood throughout.
        log_likelihoods = {name: -40 if name[0] == "t" else -60 for name in train} | {
            "t2": -45,
            "u4": "-inf",
        }
        write_file(
            self.exp / "tri/fit.txt",
            "".join(f"{name} {log_likelihoods[name]}\n" for name in log_likelihoods),
        )
        summary = {"states": 9, "gaussians": 70, "log_likelihoods": [-52.0, -47.5, -46.25]}
        write_file(self.exp / "tri/training.json", json.dumps(summary))
        (self.exp / "study").mkdir()
        write_sections(STUDY, self.exp / "study")

    def _write_set(self, name, text):
        tables = {
            "text": text,
            "utt2spk": {key: key[0] for key in text},
            "utt2dur": dict.fromkeys(text, "1"),
            "segments": {key: f"tones {n} {n + 1}" for n, key in enumerate(text)},
            "wav.scp": {"tones": str(self.directory / "tones.wav")},
        }
        DataDir(tables).write(self.directory / "data" / name)

    def record_usage(self, name, stage, cpu_seconds, megabytes):
        usage = {"wall_seconds": 1.0, "cpu_seconds": cpu_seconds, "peak_megabytes": megabytes}
        (self.exp / name).mkdir(exist_ok=True)
        record = StepManifest("step.py", {}, {}, usage=usage, whole=True, stage=stage)
        record.write(self.exp / name / ".step.json")

    def run_report(self, *options, status=0):
        data = self.directory / "data"
        return run_command(
            "steps/report.py",
            *("--systems", *(self.exp / name for name in SYSTEMS), "--models", self.exp / "tri"),
            *("--sets", data / "train", data / "dev", data / "test", "--timed", self.exp),
            *("--study", self.exp / "study", "--text", self.directory / "text", "--corpus", data),
            *("--report-units", "char", "--report-clips", 2, *options, self.exp),
            status=status,
        )

    def read_output(self, name):
        return (self.exp / name).read_text(encoding="utf-8")


@pytest.fixture
def work(tmp_path):
    return WorkDir(tmp_path)


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """Tests only read it."""
    work = WorkDir(tmp_path_factory.mktemp("reported"))
    work.record_usage("first", "10 Score", 0.5, 30)
    work.record_usage("second", "4 Train", 2.0, 100)
    work.record_usage("third", "4 Train", 3.5, 70)
    work.run_report("--title", MARKUP)
    return work
