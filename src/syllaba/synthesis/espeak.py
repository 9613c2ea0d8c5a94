"""A ctypes wrapper for the eSpeak NG TTS library."""

import _ctypes
import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import espeakng_loader
import numpy as np
import soxr

from syllaba.core.errors import SyllabaError
from syllaba.data.audio import Samples

SAMPLE_RATE = 16000
# Constants of speak_lib.h.
SYNCHRONOUS_OUTPUT = 2
DO_NOT_EXIT = 0x8000
UTF8_WITH_PHONEMES = 0x101
WORDS_PER_MINUTE, VOLUME, PITCH, PITCH_RANGE = 1, 2, 3, 4
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
# At the default of 100, some variants clip.
OUTPUT_VOLUME = 50


class EspeakLanguage(NamedTuple):
    """An eSpeak language name, with a pitch range from 0 to 100."""

    name: str
    pitch_range: int = 50


class Voice(NamedTuple):
    variant: str
    pitch: int = 50
    words_per_minute: int = 160


class Engine:
    def __init__(self, library: Any, language: EspeakLanguage, voice: Voice) -> None:
        self._library, self._chunks = library, bytearray()
        data = str(espeakng_loader.get_data_path()).encode()
        self._rate = library.espeak_Initialize(SYNCHRONOUS_OUTPUT, 1000, data, DO_NOT_EXIT)
        name = f"{language.name}+{voice.variant}"
        if self._rate <= 0 or library.espeak_SetVoiceByName(name.encode()):
            raise SyllabaError(f"eSpeak NG cannot load its voice {name} from {data.decode()}")
        self._callback = CALLBACK(self._collect_samples)
        library.espeak_SetSynthCallback(self._callback)
        library.espeak_ng_SetRandSeed(ctypes.c_long(1))
        library.espeak_SetParameter(VOLUME, OUTPUT_VOLUME, 0)
        library.espeak_SetParameter(PITCH_RANGE, language.pitch_range, 0)
        library.espeak_SetParameter(PITCH, voice.pitch, 0)
        library.espeak_SetParameter(WORDS_PER_MINUTE, voice.words_per_minute, 0)

    def _collect_samples(self, samples: int | None, count: int, _events: int | None) -> int:
        if samples:
            self._chunks += ctypes.string_at(samples, 2 * count)
        return 0

    def synthesise(self, text: str) -> Samples:
        """Synthesise text, or eSpeak's phonemes between [[ and ]]."""
        self._chunks = bytearray()
        data = text.encode()
        size = ctypes.c_size_t(len(data) + 1)
        failed = self._library.espeak_Synth(data, size, 0, 1, 0, UTF8_WITH_PHONEMES, None, None)
        native_samples = (
            np.trim_zeros(np.frombuffer(self._chunks, np.int16)).astype(np.float32) / 32768
        )
        if failed or not len(native_samples):
            raise SyllabaError(f"eSpeak NG cannot synthesise '{text}'")
        samples: Samples = soxr.resample(native_samples, self._rate, SAMPLE_RATE)
        return samples


@contextmanager
def open_engine(language: EspeakLanguage, voice: Voice) -> Iterator[Engine]:
    """Reload the library each time: its static state would make a voice depend on the last."""
    library = ctypes.CDLL(str(espeakng_loader.get_library_path()))
    try:
        yield Engine(library, language, voice)
    finally:
        library.espeak_Terminate()
        _ctypes.dlclose(library._handle)
