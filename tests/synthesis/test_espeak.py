"""These tests measure the audio, because eSpeak skips an unknown phoneme with no error."""

from itertools import combinations

import numpy as np
import pytest
from _kalpy import feat

from syllaba.kaldi.formats import to_numpy
from syllaba.languages.th.phones import FINALS, ONSETS, SHORT_VOWELS, TONES, Syllable
from syllaba.synthesis.espeak import SAMPLE_RATE, Voice, open_engine
from syllaba.synthesis.espeak_languages import TTS_LANGUAGES, patch_pinyin
from syllaba.synthesis.speakers import VARIANTS
from syllaba.synthesis.thai import format_espeak_input, split_phrases


def synthesise_text(code, text, variant="f1"):
    with open_engine(TTS_LANGUAGES[code].espeak_language, Voice(variant)) as engine:
        return engine.synthesise(text)


def synthesise_thai_syllable(onset="m", vowel="aa", final="", tone=0):
    return synthesise_text("th", format_espeak_input([[Syllable(onset, vowel, final, tone)]]))


def measure_pitch_semitones(samples):
    """The mean pitch of the second and of the last quarter, by autocorrelation."""
    pitches = []
    for quarter in np.array_split(samples, 4)[1::2]:
        autocorrelation = np.correlate(quarter, quarter, "full")[len(quarter) - 1 :]
        pitches.append(12 * np.log2(SAMPLE_RATE / (55 + autocorrelation[55:160].argmax())))
    return pitches


def compute_mfccs(samples):
    options = feat.MfccOptions()
    options.frame_opts.dither = 0
    return to_numpy(feat.Mfcc(options).compute(samples * 32768))


def assert_all_differ(outputs):
    """MFCC sequences differ if their lengths differ by 10%, or any frame distance exceeds 10."""
    for (one, first), (other, second) in combinations(outputs.items(), 2):
        frame_count = min(len(first), len(second))
        distance = np.linalg.norm(first[:frame_count] - second[:frame_count], axis=1).max()
        assert distance > 10 or frame_count < 0.9 * max(len(first), len(second)), (one, other)


def test_thai_tone_pitch_contours():
    mid, low, falling, high, rising = (
        measure_pitch_semitones(synthesise_thai_syllable(tone=tone)) for tone in TONES
    )
    assert np.mean(low) + 2 < np.mean(mid) < np.mean(high) - 2
    assert falling[0] > falling[1] + 1 and falling[0] > mid[0] + 1
    assert rising[1] > rising[0] + 1


def test_mandarin_tone_pitch_contours():
    level, rising, low, falling = (
        measure_pitch_semitones(synthesise_text("zh", f"ma{tone}")) for tone in "1234"
    )
    assert level[0] > low[0] + 3
    assert rising[1] > rising[0] + 1
    assert falling[0] > falling[1] + 1


@pytest.mark.parametrize("short", SHORT_VOWELS)
def test_long_vowels_are_longer(short):
    extra = len(synthesise_thai_syllable(vowel=short[0] + short, final="n")) - len(
        synthesise_thai_syllable(vowel=short, final="n")
    )
    assert extra > 0.04 * SAMPLE_RATE


def test_thai_phones_are_acoustically_distinct():
    before = Syllable("m", "a", "", 0)
    onsets = {name: format_espeak_input([[before, before._replace(onset=name)]]) for name in ONSETS}
    assert_all_differ(
        {name: compute_mfccs(synthesise_text("th", text)) for name, text in onsets.items()}
    )
    assert_all_differ(
        {name: compute_mfccs(synthesise_thai_syllable(vowel=name)) for name in SHORT_VOWELS}
    )
    assert_all_differ(
        {name: compute_mfccs(synthesise_thai_syllable(final=name)) for name in ("", *FINALS)}
    )


def test_long_thai_sentence_is_not_truncated():
    def measure_duration(count):
        return (
            len(synthesise_text("th", format_espeak_input(split_phrases("khr-uua-ng^-2|" * count))))
            / SAMPLE_RATE
        )

    assert measure_duration(200) == pytest.approx(4 * measure_duration(50), rel=0.03)


def test_iong_is_one_syllable():
    for initial in "jqx":
        patched, reference = (
            synthesise_text("zh", patch_pinyin(initial + f)) for f in ("iong2", "iang2")
        )
        assert len(patched) == pytest.approx(len(reference), rel=0.35)


def test_voice_variants_are_distinct():
    variants = " ".join(VARIANTS.values()).split()
    outputs = {
        synthesise_text("ko", "아", variant).tobytes() for variant in ("none-such", *variants)
    }
    assert len(outputs) == len(variants) + 1
