"""Reads Java Flight Recorder files, without a JVM.

recording = jfrkit.open("app.jfr")
print(recording.report())
pauses = polars.DataFrame(recording.events("GCPhasePause"))
"""

from ._errors import Error, FileError, IncompleteWarning, InvalidError, NoEventsError, RecordingError, RecordingWarning
from ._native import VERSION
from ._recording import Recording, Scope, diff, open
from ._results import Change, Comparison, Finding, Page, Report, Summary, Table

__version__ = VERSION
__all__ = [
    "Change",
    "Comparison",
    "Error",
    "FileError",
    "Finding",
    "IncompleteWarning",
    "InvalidError",
    "NoEventsError",
    "Page",
    "Recording",
    "RecordingError",
    "RecordingWarning",
    "Report",
    "Scope",
    "Summary",
    "Table",
    "diff",
    "open",
]
