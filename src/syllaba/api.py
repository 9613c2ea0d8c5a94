"""The public Python API for packed models."""

from syllaba.core.errors import SyllabaError
from syllaba.inference.recogniser import Recogniser
from syllaba.inference.results import Alignment, Failure, Interval, Passage, Transcript, Word

__all__ = [
    "Alignment",
    "Failure",
    "Interval",
    "Passage",
    "Recogniser",
    "SyllabaError",
    "Transcript",
    "Word",
]
