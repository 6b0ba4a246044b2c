"""What the jobs give back."""

import html
import json
from dataclasses import dataclass, fields
from datetime import datetime, timedelta, timezone
from typing import Any, Literal, TypeVar

from . import _native

Record = TypeVar("Record", "Finding", "Change")
FRAME_STYLE = "width: 100%; height: 720px; border: 0"


class Table:
    """Rows for any library that takes Arrow's streams. It can be read any number of times.

    Use `polars.DataFrame(table)`, `pandas.DataFrame.from_arrow(table)`, or its variable's name in DuckDB's SQL.
    """

    def __init__(self, native: _native.Table) -> None:
        self._native = native

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self._native.columns()

    def __arrow_c_schema__(self) -> object:
        return self._native.schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream()

    def __repr__(self) -> str:
        return f"<jfrkit.Table with the columns {self.columns}>"


@dataclass(frozen=True)
class Summary:
    """What a recording holds. `counts` has the number of events of each type that has any, the most frequent first."""

    version: str
    chunks: int
    start: datetime
    duration: timedelta
    counts: dict[str, int]


def summary_of(text: str) -> Summary:
    data = json.loads(text)
    seconds, _, fraction = data["start"].removesuffix("Z").partition(".")
    start = datetime.fromisoformat(seconds).replace(microsecond=int(fraction.ljust(6, "0")[:6]), tzinfo=timezone.utc)
    counts = {row["name"]: row["count"] for row in data["types"] if row["count"]}
    return Summary(data["version"], data["chunks"], start, timedelta(microseconds=data["durationNanos"] / 1e3), counts)


@dataclass(frozen=True)
class Finding:
    """One thing that a report found. `episodes` are in seconds from the start, and empty if it was so throughout."""

    kind: str
    severity: Literal["problem", "note"]
    title: str
    episodes: list[list[float]]
    methods: list[str]
    via: list[str]
    evidence: list[str]
    figures: dict[str, float]
    consequences: list[str]
    advice: str
    command: str
    process: int
    recordings: list[str]


@dataclass(frozen=True)
class Change:
    """One thing that differs between two versions. `before` and `after` are means of a run or an operation, in `unit`."""

    kind: str
    direction: Literal["worse", "better"]
    name: str
    callers: list[str]
    via: str | None
    measure: str
    unit: str
    before: float
    after: float
    interval: list[float]
    benchmark: str | None


def _records(record: type[Record], rows: list[dict[str, Any]]) -> list[Record]:
    values: list[list[Any]] = [[row.get(field.name) for field in fields(record)] for row in rows]
    return [record(*row) for row in values]


class Page:
    """A page that needs no network. A notebook shows it, and `html` is the text to save."""

    def __init__(self, page: str) -> None:
        self.html = page

    def _repr_html_(self) -> str:
        # The sandbox keeps the page from the notebook, which can run code. The base keeps its links within the frame.
        page = html.escape(f'<base href="about:srcdoc">{self.html}')
        return f'<iframe sandbox="allow-scripts" style="{FRAME_STYLE}" srcdoc="{page}"></iframe>'


class _Result(Page):
    def __init__(self, forms: tuple[str, str, str]) -> None:
        data, self._text, page = forms
        super().__init__(page)
        self.data: dict[str, Any] = json.loads(data)

    def __repr__(self) -> str:
        return self._text


class Report(_Result):
    """What is wrong in a recording. It prints as the command's text, and `data` is all of the command's JSON."""

    @property
    def findings(self) -> list[Finding]:
        """The problems and then the notes, by the time that they lost."""
        return _records(Finding, self.data["findings"])


class Comparison(_Result):
    """How two versions differ. It prints as the command's text, and `data` is all of the command's JSON."""

    @property
    def verdict(self) -> Literal["pass", "regression", "inconclusive"]:
        """With `inconclusive`, `data["advice"]` says what to record."""
        verdict: Literal["pass", "regression", "inconclusive"] = self.data["verdict"]
        return verdict

    @property
    def findings(self) -> list[Change]:
        """What clearly changed, for better or worse."""
        return _records(Change, self.data["findings"])
