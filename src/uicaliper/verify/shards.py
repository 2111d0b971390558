"""Split a run into shards, and join their outputs again only if they make the whole run."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from uicaliper.files.limits import TOO_DEEP
from uicaliper.files.text import LineSplitter, check_text_line, file_chunks
from uicaliper.model.errors import BadInput, Unavailable
from uicaliper.model.findings import SCHEMA_VERSION, Comparison
from uicaliper.model.settings import Config
from uicaliper.verify.summary import Shard, Summary, summarise

T = TypeVar("T")

_DIGEST_CHARS = 16  # Enough that two runs never share a digest by accident.
_MOST_NAMED = 8  # An error names this many missing shards, and counts the rest.


class _ShardOutput(NamedTuple):
    """The output of one shard. `label` names it in messages."""

    label: str
    results: Sequence[Comparison]
    summary: Summary


class _Head(msgspec.Struct, rename="camel"):
    """Enough of a line to tell which struct it holds."""

    schema_version: int
    type: str | None = None


def merge(paths: Sequence[Path]) -> tuple[list[Comparison], Summary]:
    """Raises `Unavailable` if a shard is missing or was cut short."""
    return _join([_ShardOutput(str(path), *read_run(path)) for path in paths])


def share_of(screens: Sequence[T], shard: Shard) -> Sequence[T]:
    """Every Nth screen. Screens with similar names take similar times, so this evens out the shards."""
    return screens[shard.index - 1 :: shard.count]


def run_digest(inputs: Sequence[Sequence[str]], config: Config) -> str:
    """`inputs` holds the files' digests besides their names, since another commit or browser has the same names."""
    return hashlib.sha256(msgspec.json.encode([inputs, config])).hexdigest()[:_DIGEST_CHARS]


def read_run(path: Path) -> tuple[list[Comparison], Summary]:
    """Raises `Unavailable` if the run did not reach its end."""
    results, summaries = [], []
    for number, (line, is_unfinished) in enumerate(_lines(path), 1):
        try:
            check_text_line(line)
            if not line.strip():
                continue
            head = msgspec.json.decode(line, type=_Head, strict=False)
            if head.schema_version != SCHEMA_VERSION:
                raise BadInput(f"{path} is of version {head.schema_version}. Upgrade uicaliper to read it.")
            if head.type == "summary":
                summaries.append(msgspec.json.decode(line, type=Summary, strict=False))
            else:
                results.append(_stored_result(line))
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            if is_unfinished and line.startswith("{") and not summaries:
                break
            cause = TOO_DEEP if isinstance(error, RecursionError) else error
            raise BadInput(
                f"Line {number} of {path} is not a result ({cause}). Give the output of `verify --json`."
            ) from error
    if len(summaries) > 1:
        raise BadInput(f"{path} holds {len(summaries)} runs. Give each shard's output as a file of its own.")
    if not summaries or not _counts_agree(summaries[0], results):
        raise Unavailable(f"{path} is not the whole output of a run over folders. Run that shard again.")
    if (shard := summaries[0].shard) and not 1 <= shard.index <= shard.count:
        raise BadInput(f"{path} is of shard {shard.index}/{shard.count}, which cannot be. Run it again.")
    return results, summaries[0]


def _stored_result(line: str) -> Comparison:
    """Version 0.1.0 kept no account, and the empty one that stands in for it would be false."""
    result = msgspec.json.decode(line, type=Comparison, strict=False)
    is_whole = result.account and sum(msgspec.structs.astuple(result.account)) == result.diff_pixels
    return result if is_whole else msgspec.structs.replace(result, account=None)


def _join(parts: Sequence[_ShardOutput]) -> tuple[list[Comparison], Summary]:
    """The results and the summary that a single run over all the screens would have given."""
    shards = [part.summary.shard or Shard(1, 1) for part in parts]
    first, count = parts[0], shards[0].count
    for part, shard in zip(parts, shards, strict=True):
        if (shard.count, shard.run) != (count, shards[0].run):
            raise BadInput(
                f"{first.label} and {part.label} are not parts of one run: their images, settings or "
                "numbers of shards differ. Give every shard the same files and the same flags."
            )
    given = Counter(shard.index for shard in shards)
    if twice := [index for index, times in given.items() if times > 1]:
        raise BadInput(f"Shard {twice[0]}/{count} is given more than once. Give each shard's file once.")
    if absent := count - len(given):
        missing = list(islice((f"{i}/{count}" for i in range(1, count + 1) if i not in given), _MOST_NAMED))
        more = f" and {absent - _MOST_NAMED} more" if absent > _MOST_NAMED else ""
        which = f"Shard {missing[0]} is" if absent == 1 else f"Shards {', '.join(missing)}{more} are"
        raise Unavailable(f"{which} missing, so some screens were not checked. Run that, and merge again.")
    results = sorted((result for part in parts for result in part.results), key=lambda result: result.name)
    if not results:
        raise BadInput(f"{first.label} is from a run with no screens. Give the output of `verify --json`.")
    unused = [w for w in first.summary.unused_waivers if all(w in p.summary.unused_waivers for p in parts)]
    return results, summarise(
        results,
        before=first.summary.before,
        after=first.summary.after,
        unused_waivers=unused,
        approve=first.summary.approve,
    )


def _lines(path: Path) -> Iterator[tuple[str, bool]]:
    """Each line, and whether the file stops in the middle of it."""
    splitter = LineSplitter()
    for chunk in file_chunks(path):
        yield from ((line, False) for line in splitter.add(chunk))
    yield from ((line, True) for line in splitter.add(b""))


def _counts_agree(summary: Summary, results: list[Comparison]) -> bool:
    verdicts = [result.verdict for result in results]
    counts = [verdicts.count(verdict) for verdict in ("pass", "fail", "inconclusive")]
    names = {result.name for result in results}
    stated = [summary.passed, summary.failed, summary.inconclusive]
    return summary.screens == len(names) == len(results) and counts == stated
