"""Where a test's settings come from, and where its files go."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from uicaliper.files.settings import find_config, read_app
from uicaliper.files.whole_file import write_whole

# A name is cut to keep paths within the limits of file systems, and a digest keeps the cut names apart.
_LONGEST_STEM, _DIGEST_CHARS = 60, 8
_RUN_FILE = ".uicaliper-run"
REPLAY_REPORT = "replay.html"
_RESULTS = ("failure*.png", REPLAY_REPORT, _RUN_FILE)
_RUN = pytest.StashKey[str]()


def app_settings_file(folder: Path, config: pytest.Config) -> Path | None:
    """The settings file with an `[app]` table that is nearest to `folder`, or else the project's."""
    starts = dict.fromkeys((folder, config.rootpath, config.invocation_params.dir))
    return next((path for start in starts for path in _settings_files(start) if read_app(path)), None)


def _settings_files(start: Path) -> Iterator[Path]:
    """From the nearest up to the top of the repository."""
    while path := find_config(start, outside_recordings=True):
        yield path
        if (path.parent / ".git").exists() or (start := path.parent.parent) == path.parent:
            return


def stem_of(test: pytest.Item) -> str:
    """Such as `tests/test_orders/TestList/test_empty`. Not from the test's id, which pytest-xdist may extend."""
    module = Path(os.path.relpath(test.path, test.config.rootpath)).with_suffix("")
    classes = [node.name for node in test.listchain() if isinstance(node, pytest.Class)]
    function, _, parameters = test.name.partition("[")
    leaf = f"{function}-{safe_name(parameters[:-1])}" if parameters else function
    return "/".join([*_downwards(module), *classes, leaf])


def safe_name(text: str) -> str:
    """A file name that no other text gives, even on a file system that ignores case."""
    plain = re.sub(r"[^\w.-]+", "_", text.lower())[:_LONGEST_STEM]
    digest = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:_DIGEST_CHARS]
    return plain if plain == text else f"{plain}~{digest}"


def _downwards(path: Path) -> list[str]:
    return ["_" if part == ".." else part for part in path.parts]


class Results:
    """The folder for one test's pictures and report. Those of earlier runs go when a run first makes one of these.

    It lies apart from the failures of `assert_screen`, which `approve` takes for new baselines.
    """

    def __init__(self, test: pytest.Item) -> None:
        config = test.config
        top = config.rootpath / config.getini("uicaliper_results")
        if _RUN not in config.stash:
            # All the workers of pytest-xdist are one run.
            config.stash[_RUN] = getattr(config, "workerinput", {}).get("testrunuid") or os.urandom(16).hex()
            for mark in list(top.rglob(_RUN_FILE)):
                with contextlib.suppress(OSError):  # another worker was first
                    if mark.read_bytes() != config.stash[_RUN].encode():
                        _remove_results(mark.parent)
        self._run = config.stash[_RUN]
        if test.path.suffix == ".ndjson":
            self.folder = top.joinpath(*_downwards(Path(os.path.relpath(test.path.parent, config.rootpath))))
        else:
            self.folder = top / stem_of(test)
        _remove_results(
            self.folder
        )  # of an earlier attempt, which may have been killed before it left its mark

    def close(self) -> None:
        """Mark the folder as this run's, if the test wrote into it."""
        if self.folder.is_dir():
            write_whole(self.folder / _RUN_FILE, self._run.encode())


def _remove_results(folder: Path) -> None:
    for path in [path for pattern in _RESULTS for path in folder.glob(pattern)]:
        path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # somebody's own file stays
        folder.rmdir()
