"""The Wayland suite, which `scripts/test-wayland` runs on headless compositors."""

import itertools
import os

import pytest

from tests.wayland.apps import Orders

collect_ignore = [] if os.environ.get("HEADLESS_COMPOSITOR") else ["gnome", "any_compositor"]


@pytest.fixture(scope="session")
def desktop():
    assert os.environ["HEADLESS_COMPOSITOR"]


@pytest.fixture
def open_orders(desktop, spawn, tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("orders"), itertools.count()
    return lambda *args, **options: Orders(spawn, folder / f"{next(numbers)}.txt", *args, **options)
