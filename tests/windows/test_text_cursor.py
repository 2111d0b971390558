"""The pointer's shape. Wine gives each process its own cursor handles, so it cannot show the I-beam's case."""

from tests.backends.recording import window_of
from tests.replay.builders import find
from uicaliper.replay.engine import open_engine
from uicaliper.replay.target_in_tree import centre


def test_the_pointer_is_no_i_beam_over_a_button(desk):
    with open_engine(window_of(desk.open_form()), timeout_s=5) as engine:
        assert not engine.is_over_text(centre(find(engine.look().tree, "Save").rect))
