"""Data augmentation: additive noise, speed perturbation and simulated domains."""

from dataclasses import dataclass
from pathlib import Path

from syllaba.core.audio_suffixes import AUDIO_SUFFIXES
from syllaba.pipeline.manifest import list_files_recursively
from syllaba.pipeline.options import Options, option, path_option


def list_audio_files(directory: Path) -> list[Path]:
    names = sorted(list_files_recursively(directory))
    return [directory / name for name in names if name.lower().endswith(AUDIO_SUFFIXES)]


@dataclass(frozen=True)
class AugmentOptions(Options):
    prefix = "augment_"

    snrs: tuple[str, ...] = option((), "add a noisy copy at each of these SNRs in dB, as in 20,10")
    noise: Path | None = path_option("directory of noise files; without it, noise is generated")
    speeds: tuple[str, ...] = option(
        (), "speed perturbation: add a copy at each factor, as in 0.9,1.1"
    )
    domains: tuple[str, ...] = option(
        (), "partition the speakers into simulated domains, as in clean:60,noisy:30,telephone:10"
    )
    every_domain: bool = option(False, "copy every utterance into each of the domains instead")
    noisy_snr: float = option(10.0, "SNR of the noisy domain in dB", minimum=-20, maximum=100)
    rate: int = option(16000, "sample rate of the new audio in Hz", minimum=8000, maximum=192000)
    seed: int = option(0, "random seed for the noise and the assignment of speakers to domains")

    @property
    def changes_audio(self) -> bool:
        return bool(self.snrs or self.speeds or self.domains)
