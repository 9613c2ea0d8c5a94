"""Kaldi's messages go to the step's log, or for API callers to the `syllaba.kaldi` logger."""

import ctypes
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from syllaba.core.errors import SyllabaError
from syllaba.core.logging import write_to_log

LOGGER = logging.getLogger("syllaba.kaldi")
# The first member of kaldi::LogMessageEnvelope is the severity: -1 for a warning, less for errors.
LogHandler = ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_int), ctypes.c_char_p)
SET_LOG_HANDLER_SYMBOL = "_ZN5kaldi13SetLogHandlerEPFvRKNS_18LogMessageEnvelopeEPKcE"
_is_routed = ContextVar("is_routed", default=False)


def log_program_output(text: str) -> None:
    if _is_routed.get():
        LOGGER.debug("%s", text)
    else:
        write_to_log(text)


@contextmanager
def route_kaldi_messages() -> Iterator[None]:
    """Log Kaldi's messages at DEBUG level instead of printing them; raise its errors as ours."""
    import _kalpy

    error_messages = []

    def handle_message(severity: "ctypes._Pointer[ctypes.c_int]", message: bytes) -> None:
        LOGGER.debug("%s", text := message.decode(errors="replace"))
        if severity[0] < -1:
            error_messages.append(text)

    # kalpy has loaded the library, but has no binding for kaldi::SetLogHandler.
    set_log_handler = ctypes.CDLL(_kalpy.__file__)[SET_LOG_HANDLER_SYMBOL]
    set_log_handler.argtypes, set_log_handler.restype = [ctypes.c_void_p], ctypes.c_void_p
    handler = LogHandler(handle_message)
    previous_handler = set_log_handler(handler)
    token = _is_routed.set(True)
    try:
        yield
    except RuntimeError as error:
        raise SyllabaError(f"Kaldi failed: {' '.join(error_messages) or error}") from error
    finally:
        set_log_handler(previous_handler)
        _is_routed.reset(token)
