"""What a recogniser returns. Timestamps are seconds from the start of the file or the utterance."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Interval:
    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Word(Interval):
    # The word's lattice posterior, from 0 to 1.
    confidence: float
    # As in Passage.
    channel: str | None = None


@dataclass(frozen=True)
class Passage(Interval):
    """The hypothesis for one VAD segment, or for all of a short clip."""

    words: list[Word]
    # A, B, ... if the channels were transcribed separately; the label in reco2file_and_channel if
    # the data dir has one; otherwise None.
    channel: str | None = None


@dataclass(frozen=True)
class Transcript:
    name: str
    duration: float
    text: str
    # Sorted by start time.
    passages: list[Passage]
    # For a data dir with segments or reco2file_and_channel: the file id that a CTM gives the
    # utterance, and the utterance's start in that file. Add `offset` to get recording time.
    recording: str | None = None
    offset: float = 0
    # Properties of the audio that raise the error rate, such as a narrow bandwidth.
    warnings: list[str] = field(default_factory=list)

    @property
    def words(self) -> list[Word]:
        return [word for passage in self.passages for word in passage.words]


@dataclass(frozen=True)
class Failure:
    """An input that could not be read."""

    name: str
    cause: str

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


@dataclass(frozen=True)
class Alignment:
    """The result of forced alignment."""

    name: str
    duration: float
    words: list[Interval]
    syllables: list[Interval]
    phones: list[Interval]
    # Words with no pronunciation, which were aligned as noise.
    unpronounced: list[str]
    # As in Transcript.
    warnings: list[str] = field(default_factory=list)
