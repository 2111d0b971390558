"""The two filters, `aggregate` and `correlate`, from the bytes that they read to the lines that they write."""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from uicaliper import __version__
from uicaliper.files.recording import ShotFinder
from uicaliper.model.actions import Action, Timeouts
from uicaliper.model.events import CopiedLine
from uicaliper.model.steps import Correlation, SessionLine
from uicaliper.steps.aggregate import Aggregator
from uicaliper.steps.reading import read_actions, read_app_log, read_events, read_trees

log = logging.getLogger(__name__)


def aggregate_stream(
    chunks: Iterable[bytes], *, name: str, timeouts: Timeouts, as_designed: bool = False
) -> Iterator[list[tuple[int, Action | CopiedLine]]]:
    """The actions in the bytes of a `record.ndjson`, in batches as they complete."""
    aggregator = Aggregator(timeouts, as_designed=as_designed)
    for events in read_events(chunks, name=name):
        yield aggregator.add(events)
    yield aggregator.finish()


def correlate_stream(
    chunks: Iterable[bytes],
    *,
    name: str,
    uia: Path | None,
    app_log: Path | None,
    screenshots: Path | None,
    options: Correlation,
) -> Iterator[SessionLine]:
    """The steps for the bytes that `aggregate` wrote."""
    from uicaliper.steps.correlate import correlate

    if screenshots and not screenshots.is_dir():
        log.warning("There is no folder %s, so pictures are looked for where their lines say.", screenshots)
    return correlate(
        chain.from_iterable(read_actions(chunks, name=name)),
        trees=read_trees(uia) if uia and _has_content(uia) else (),
        app_log=None if app_log is None else read_app_log(app_log) if _has_content(app_log) else (),
        files=ShotFinder(screenshots),
        options=options,
        tool_version=__version__,
    )


def _has_content(path: str | os.PathLike[str]) -> bool:
    # `inspect watch` leaves an empty file for an app with no tree. A missing file is for the reader to report.
    empty = Path(path).is_file() and Path(path).stat().st_size == 0
    if empty:
        log.warning("%s is empty, so the steps go without it.", os.fspath(path))
    return not empty
