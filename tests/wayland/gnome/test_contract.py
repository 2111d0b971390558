"""The back-end contract on GNOME. That of the injector listens through the recorder, so it has a file of its own."""

import pytest

from tests.backends.contract import test_frames
from tests.backends.contract.test_frames import *  # noqa: F403
from tests.backends.contract.test_tree import *  # noqa: F403
from tests.backends.contract.test_windows import *  # noqa: F403
from tests.wayland.desk import GnomeDesk

_UNSEEN = "Wayland does not tell that a window is minimised; see test_pictures.py"
_LEFT_OUT = "the stream leaves them out; see test_toolkits.py"
_IMPOSSIBLE = {
    "test_a_minimised_window_is_listed_as_such": _UNSEEN,
    "test_a_minimised_window_is_an_error_until_it_is_restored": _UNSEEN,
    "test_menus_and_dialogs_are_drawn_in_place": _LEFT_OUT,
    "test_the_frame_grows_where_a_dialog_overhangs": _LEFT_OUT,
    "test_a_window_partly_off_screen_comes_out_whole": "the app is not told of its place; see test_pictures.py",
}
_CAPTURING = (
    "test_inspect_list_prints_a_handle_that_names_the_window",
    "test_of_several_matches_the_front_one_is_used_and_the_others_are_named",
)


@pytest.fixture
def backend():
    return "auto"


@pytest.fixture
def desk(request, shell, spawn, tmp_path_factory):
    name = request.node.originalname
    if name in _IMPOSSIBLE:
        pytest.skip(_IMPOSSIBLE[name])
    shares = hasattr(test_frames, name) or name in _CAPTURING
    return GnomeDesk(shell, spawn, tmp_path_factory.mktemp("desk"), shares=shares)
