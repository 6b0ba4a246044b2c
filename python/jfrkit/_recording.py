"""The jobs. Each is one call of the native module."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal, TypedDict

from . import _native
from ._results import Comparison, Page, Report, Summary, Table, summary_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

StrPath = str | os.PathLike[str]
Names = str | Iterable[str]
Time = str | datetime | timedelta
Profile = Literal["cpu", "wall", "alloc", "lock", "native-memory", "wait", "exceptions", "live"]


class Scope(TypedDict, total=False):
    """The keywords with which every job chooses among events. They are the command's options of these names.

    A time is `"90s"` or a `timedelta` from the start, a negative one from the end, or a `datetime`.
    """

    since: Time | None
    until: Time | None
    thread: Names | None
    where: str | None
    during: str | None
    app: Names | None


def _as_typed(value: object) -> str:
    """A value as it is typed on the command line."""
    if isinstance(value, datetime):
        return value.astimezone().isoformat()
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Iterable):
        return value if isinstance(value, str) else ",".join(value)
    raise TypeError(f"{value!r} is no text, time or list of names")


def _json(**options: object) -> str:
    plain = (type(None), int)
    return json.dumps({key: it if isinstance(it, plain) else _as_typed(it) for key, it in options.items()})


def _scope(scope: Scope) -> str:
    for unknown in scope.keys() - Scope.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown!r}; the filters are {', '.join(Scope.__annotations__)}")
    return _json(**scope)


class Recording:
    """One or more recordings, from `jfrkit.open`. Each method reads them anew, and takes the keywords of `Scope`."""

    def __init__(self, source: _native.Source) -> None:
        self._source = source

    def summary(self, **scope: Unpack[Scope]) -> Summary:
        """Counts the events of each type."""
        return summary_of(_native.summary(self._source, _scope(scope)))

    def events(self, types: Names, *, stack_depth: int | None = None, **scope: Unpack[Scope]) -> Table:
        """A row for each event of these types, which are full or short names with `*` as a wildcard.

        The rows are read only as they are asked for, and are not sorted. Values are as recorded, so add up samples
        and throttled events with `query`. A stack keeps its innermost `stack_depth` frames.
        """
        return Table(_native.events(self._source, _scope(scope), _as_typed(types), stack_depth))

    def query(
        self,
        types: Names,
        *,
        by: Names | None = None,
        show: Names | None = None,
        every: str | timedelta | None = None,
        sort: Names | None = None,
        top: int | None = None,
        **scope: Unpack[Scope],
    ) -> Table:
        """Groups, counts and measures events as `jfrkit query` does, as in `by="route", show="p99(duration)"`."""
        options = _json(events=types, by=by, show=show, every=every, sort=sort, top=top)
        return Table(_native.query(self._source, _scope(scope), options))

    def view(self, name: str, **scope: Unpack[Scope]) -> Table:
        """A table of `jfrkit view`, such as `hot-methods` or `gc`."""
        return Table(_native.view(self._source, _scope(scope), name))

    def report(self, **scope: Unpack[Scope]) -> Report:
        """Says what is wrong, when it was, which code did it, and where the time went."""
        return Report(_native.report(self._source, _scope(scope)))

    def flame_graph(self, profile: Profile = "cpu", **scope: Unpack[Scope]) -> Page:
        """An interactive flame graph."""
        return Page(_native.flame_graph(self._source, _scope(scope), json.dumps(profile)))


def open(*recordings: StrPath | bytes | Iterable[StrPath | bytes], redact: bool | None = None) -> Recording:
    """Takes files, which may be compressed, the repository folders of JVMs, or a recording's bytes, as one recording.

    By default, tables redact the secrets in variables, properties and command lines. `redact=True` does so in every
    string, and `False` in none.
    """
    lists = ([it] if isinstance(it, (str, os.PathLike, bytes, bytearray)) else it for it in recordings)
    return Recording(_native.Source([one for many in lists for one in many], redact))


def diff(
    base: StrPath | Iterable[StrPath],
    head: StrPath | Iterable[StrPath],
    *,
    per: str | None = None,
    shares: bool = False,
    config: StrPath | None = None,
    **scope: Unpack[Scope],
) -> Comparison:
    """Tells whether the runs in `head` are worse than those in `base`, as `jfrkit diff` does with these options."""
    before, after = ([side] if isinstance(side, (str, os.PathLike)) else list(side) for side in (base, head))
    return Comparison(_native.diff(before, after, _scope(scope), _json(per=per, shares=shares, config=config)))
