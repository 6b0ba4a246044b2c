"""The exceptions and warnings. The native module makes them with the two functions here."""

import os
import sys
import warnings
from types import FrameType


class Error(Exception):
    """A job could not be done. The message says what to change, and `kind` is as in the command's JSON."""

    kind = "unknown"


class RecordingError(Error):
    """A recording could not be read."""

    kind = "recording"


class FileError(Error, OSError):
    """A file is missing, or could not be opened."""

    kind = "io"


class InvalidError(Error, ValueError):
    """An option or a name is wrong, or does not fit the recording."""

    kind = "invalid"


class NoEventsError(Error):
    """The recording, as filtered, has none of the events that the job needs."""

    kind = "no-events"


class RecordingWarning(UserWarning):
    """A result may not be what you meant, as when a type was switched off or a filter matched nothing."""


class IncompleteWarning(RecordingWarning):
    """A part of a recording was missing or damaged. The result is of the rest."""


def of_kind(kind: str, message: str) -> Error:
    known = {error.kind: error for error in (RecordingError, FileError, InvalidError, NoEventsError)}
    return known.get(kind, Error)(message)


def warn(message: str, is_a_loss: bool) -> None:
    """Points at the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, IncompleteWarning if is_a_loss else RecordingWarning, stacklevel=level)
