"""The augmentation plan: which copies of each speaker's utterances are made."""

import hashlib
import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from syllaba.augmentation import AugmentOptions
from syllaba.core.errors import SyllabaError, format_unknown_name

DOMAINS = ("clean", "telephone", "noisy")


class CopySpec(NamedTuple):
    # Prepended to the utterance id and the speaker id.
    prefix: str = ""
    speed: float = 1
    snrs: tuple[float, ...] = ()
    domain: str = ""

    @property
    def is_unchanged(self) -> bool:
        return self.speed == 1 and not self.snrs and self.domain != "telephone"


def _parse_number(flag: str, text: str, minimum: float, maximum: float) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not minimum <= number <= maximum:
        raise SyllabaError(f"{flag}: expected a number from {minimum} to {maximum}, not '{text}'")
    return number


def _plan_copies(options: AugmentOptions) -> list[CopySpec]:
    speeds = {_parse_number("--speeds", text, 0.5, 2) for text in options.speeds} - {1}
    snrs = {_parse_number("--snrs", text, -20, 100) for text in options.snrs}
    copies = [
        *(CopySpec(f"sp{speed}-", speed=speed) for speed in sorted(speeds)),
        *(CopySpec(f"snr{snr}".removesuffix(".0") + "-", snrs=(snr,)) for snr in sorted(snrs)),
    ]
    # With a prefix on the originals too, utterances sort as their speakers do whatever the ids are.
    return [CopySpec("orig-" if copies else ""), *copies]


def _parse_domain_weights(options: AugmentOptions) -> dict[str, float]:
    weights = {}
    for word in options.domains:
        name, colon, weight = word.partition(":")
        if name not in DOMAINS:
            raise SyllabaError(f"--domains: {format_unknown_name('domain', name, DOMAINS)}")
        if name in weights:
            raise SyllabaError(f"--domains: duplicate domain {name}")
        weights[name] = _parse_number("--domains", weight, 0.001, 1000000) if colon else 1
    return dict(sorted(weights.items()))


def assign_domains(
    speakers: Collection[str], weights: dict[str, float], seed: int
) -> dict[str, str]:
    """Give each domain one speaker, and each further speaker to the largest deficit."""
    if len(speakers) < len(weights):
        raise SyllabaError(
            f"{len(weights)} domains need as many speakers, but there are {len(speakers)}; "
            "try --every-domain true"
        )
    counts, scale = dict.fromkeys(weights, 1), len(speakers) / sum(weights.values())
    for _ in range(len(speakers) - len(weights)):
        counts[max(weights, key=lambda name: weights[name] * scale - counts[name])] += 1
    order = sorted(speakers, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
    domains = (name for name, count in counts.items() for _ in range(count))
    return dict(zip(order, domains, strict=True))


def plan_copies_by_speaker(
    speakers: Collection[str], options: AugmentOptions
) -> dict[str, Sequence[CopySpec]]:
    copies, weights = _plan_copies(options), _parse_domain_weights(options)

    def plan_domain_copies(domain: str, prefix: str) -> list[CopySpec]:
        noise = (options.noisy_snr,) if domain == "noisy" else ()
        return [CopySpec(prefix + c.prefix, c.speed, c.snrs + noise, domain) for c in copies]

    if not weights:
        return dict.fromkeys(speakers, copies)
    if options.every_domain:
        all_copies = tuple(
            copy for name in weights for copy in plan_domain_copies(name, f"{name}-")
        )
        return dict.fromkeys(speakers, all_copies)
    assigned = assign_domains(speakers, weights, options.seed)
    return {speaker: plan_domain_copies(domain, "") for speaker, domain in assigned.items()}
