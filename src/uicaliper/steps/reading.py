"""Read each kind of recording file into values, each with its time in milliseconds, in time order."""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import msgspec

from uicaliper.files.line_parser import KNOWN_TYPES, EventParser, UngroupedInput, parse_log_entry, parse_tree
from uicaliper.files.ndjson import in_time_order, parsed_batches
from uicaliper.files.text import file_chunks
from uicaliper.model.actions import ActionLine
from uicaliper.model.errors import BadInput
from uicaliper.model.events import CopiedLine, RecordLine, ScreenshotEvent, to_ms
from uicaliper.model.node import Node, ReadTimes
from uicaliper.model.steps import AppLogEntry
from uicaliper.steps.tree_times import TreeReads

log = logging.getLogger(__name__)

# How many lines late a line may be and still find its place. Trees are large, so few are held.
_LINE_REACH = 1000
_TREE_REACH = 8
_MOST_UNKNOWN_TYPES = 20  # each gets a warning, and a file of another kind should not flood the terminal


def read_events(chunks: Iterable[bytes], *, name: str) -> Iterator[list[tuple[int, RecordLine]]]:
    """`record.ndjson`, in batches as it arrives."""
    parser = EventParser()
    unknown: set[str] = set()

    def parse(text: str) -> tuple[int, RecordLine]:
        _, line = timed = parser.event(text)
        if not isinstance(line, CopiedLine) or line.type in KNOWN_TYPES:
            return timed
        if line.type not in unknown and len(unknown) < _MOST_UNKNOWN_TYPES:
            unknown.add(line.type)
            log.warning("Lines of the unknown type %r are passed on as they are.", line.type)
        return timed

    return in_time_order(parsed_batches(chunks, parse, name=name), reach=_LINE_REACH)


def read_actions(chunks: Iterable[bytes], *, name: str) -> Iterator[list[tuple[int, ActionLine]]]:
    """What `aggregate` wrote, in batches as it arrives."""
    parser = EventParser()
    any_input = any_action = False

    def parse(text: str) -> tuple[int, ActionLine]:
        nonlocal any_input, any_action
        try:
            _, line = timed = parser.action(text)
        except UngroupedInput:
            any_input = True
            raise
        any_action = any_action or not isinstance(line, CopiedLine | ScreenshotEvent)
        return timed

    yield from in_time_order(parsed_batches(chunks, parse, name=name), reach=_LINE_REACH)
    if any_input and not any_action:
        raise BadInput(f"There are only raw events in {name}. Pass it through wfth-aggregate first.")


def read_trees(path: str | os.PathLike[str], *, needed: bool = True) -> Iterator[tuple[int, Node]]:
    """`uia.ndjson`, read as it is asked for."""
    batches = parsed_batches(file_chunks(path), parse_tree, name=os.fspath(path), needed=needed)
    return chain.from_iterable(in_time_order(batches, reach=_TREE_REACH))


def read_tree_reads(path: Path, *, began_at: int) -> TreeReads:
    """`uia-reads.ndjson`. Empty if there is none, or if it is an earlier recording's."""

    def parse(line: str) -> tuple[int, int]:
        times = msgspec.json.decode(line, type=ReadTimes)
        return to_ms(times.start_ts), to_ms(times.ts)

    chunks = file_chunks(path) if path.is_file() else ()
    reads = list(chain.from_iterable(parsed_batches(chunks, parse, name=str(path), needed=False)))
    return TreeReads(reads if any(ended >= began_at for _, ended in reads) else ())


def read_app_log(path: str | os.PathLike[str]) -> Iterator[tuple[int, AppLogEntry]]:
    batches = parsed_batches(file_chunks(path), parse_log_entry, name=os.fspath(path))
    return chain.from_iterable(in_time_order(batches, reach=_LINE_REACH))
