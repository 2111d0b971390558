"""Which recorded tree is known to show the window at a moment."""

import pytest

from tests.steps.builders import START, ndjson, ts
from uicaliper.backends.tree_building import blank_node
from uicaliper.steps.reading import read_tree_reads
from uicaliper.steps.tree_times import TreeReads

FORM, DIALOG = blank_node("Pane"), blank_node("Window")
TREES = [(100, FORM), (2500, DIALOG)]
READS = TreeReads([(0, 100), (400, 500), (900, 2500), (2800, 3000)])


@pytest.mark.parametrize(
    ("still_since", "at", "known"),
    [
        (300, 800, FORM),  # a later read found it unchanged
        (1000, 2000, None),  # the read is not over
        (1000, 2900, None),  # it began before the change, so it may be half of each screen
        (1000, 3000, DIALOG),
        (2800, float("inf"), DIALOG),
        (2900, float("inf"), None),
        (0, 50, None),
    ],
)
def test_a_tree_is_known_only_by_a_read_that_lay_wholly_in_the_time_at_rest(still_since, at, known):
    assert READS.tree_at(TREES, at, still_since=still_since) is known


def test_the_reads_of_an_earlier_recording_and_a_missing_file_say_nothing(tmp_path):
    path = tmp_path / "uia-reads.ndjson"
    assert not read_tree_reads(path, began_at=START)
    path.write_text(ndjson({"ts": ts(200), "startTs": ts(100)}))
    assert read_tree_reads(path, began_at=START).last_within(START + 100, START + 300) == START + 200
    assert not read_tree_reads(path, began_at=START + 60_000)
