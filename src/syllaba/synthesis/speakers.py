"""The speakers of each set, with their TTS voices and domains."""

import random
from itertools import cycle
from typing import NamedTuple

from syllaba.core.errors import SyllabaError
from syllaba.synthesis import SynthesisOptions
from syllaba.synthesis.espeak import Voice

# eSpeak's variants that sound like ordinary speakers. The sets are disjoint.
VARIANTS = {
    "train": "m1 f1 m2 f2 m4 f4 m6 f5 m7 Annie Andy steph Michael linda Denis aunty "
    "Lee belinda Mario grandma gustave steph3 travis shelby",
    "dev": "m3 steph2 Hugo Alex Gene Diogo",
    "test": "m5 f3 Henrique michel Mike Nguyen",
}
# Low and high voices alternate above, so this order gives each domain some of both.
_DOMAINS = ("careful", "casual", "casual", "careful")


class Speaker(NamedTuple):
    name: str
    voice: Voice
    # Empty in a corpus that has no domains.
    domain: str


def assign_speakers(set_name: str, options: SynthesisOptions) -> list[Speaker]:
    speaker_count = options.voices if set_name == "train" else options.test_voices
    if options.domains and speaker_count < 2:
        raise SyllabaError("--domains needs 2 voices or more in each set")
    rng = random.Random(f"{options.seed} {set_name}")
    domains = cycle(_DOMAINS if options.domains else [""])
    speakers = []
    for index, variant, domain in zip(
        range(speaker_count), cycle(VARIANTS[set_name].split()), domains
    ):
        pitch, words_per_minute = rng.randint(35, 65), rng.randint(145, 180)
        speed = options.casual_speed if domain == "casual" else 1
        voice = Voice(variant, pitch, round(words_per_minute * speed))
        speakers.append(Speaker(f"{set_name}{index:03}", voice, domain))
    return speakers
