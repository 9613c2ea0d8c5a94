"""Synthetic speech corpora, from the eSpeak NG text-to-speech (TTS) engine in many voices."""

from dataclasses import dataclass

from syllaba.pipeline.options import Options, option


def _declare_percentage(default: float, change: str) -> float:
    return option(default, f"percentage of {change}", maximum=100)


@dataclass(frozen=True)
class SynthesisOptions(Options):
    prefix = "synthesis_"

    minutes: float = option(8.0, "minutes of training speech", minimum=0.01)
    test_minutes: float = option(1.0, "minutes of test speech", minimum=0.01)
    dev_minutes: float = option(0.0, "minutes of dev speech; 0 means as many as of test")
    voices: int = option(16, "number of training voices", minimum=1, maximum=1000)
    test_voices: int = option(
        4, "number of voices in each of dev and test", minimum=1, maximum=1000
    )
    draws: int = option(3000, "sentences to sample from the templates", minimum=1)
    seed: int = option(0, "random seed for voices and sentences")

    domains: bool = option(False, "Thai only: half of the voices are careful, and half casual")
    casual_speed: float = option(1.2, "speaking rate factor of casual speech", minimum=1, maximum=2)
    careful_cluster_drop: float = _declare_percentage(
        15.0, "careful clusters that lose their /r/ or /l/"
    )
    casual_cluster_drop: float = _declare_percentage(
        65.0, "casual clusters that lose their /r/ or /l/"
    )
    careful_r_to_l: float = _declare_percentage(
        10.0, "careful /r/ outside clusters that turns into /l/"
    )
    casual_r_to_l: float = _declare_percentage(
        60.0, "casual /r/ outside clusters that turns into /l/"
    )
    careful_kw_to_f: float = _declare_percentage(0.0, "careful /kw/ and /khw/ that turn into /f/")
    casual_kw_to_f: float = _declare_percentage(40.0, "casual /kw/ and /khw/ that turn into /f/")
    careful_shortening: float = _declare_percentage(5.0, "careful long vowels that turn short")
    casual_shortening: float = _declare_percentage(30.0, "casual long vowels that turn short")

    def get_minutes_by_set(self) -> dict[str, float]:
        dev = self.dev_minutes or self.test_minutes
        return {"train": self.minutes, "dev": dev, "test": self.test_minutes}
