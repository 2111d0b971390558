"""Notice what a window showed on its way to a step's result."""

from collections.abc import Collection, Sequence

from uicaliper.desktop.rest_rule import differs_by_more_than_a_bar
from uicaliper.desktop.tree.secrets import without_typed_text
from uicaliper.model.actions import MASK
from uicaliper.model.geometry import Rect
from uicaliper.replay.judge_app_rules import READABLE_S, EverShown, without_digits
from uicaliper.replay.judge_tree import shown_texts
from uicaliper.replay.results import WindowState
from uicaliper.replay.secrets import scrubbed_text
from uicaliper.verify.controls import quoted

_MOST_TEXTS = 3  # that a note quotes


class PassingStates:
    """What the window showed during one step for long enough to be read, and then no longer."""

    def __init__(
        self, before: WindowState, recorded: EverShown, secrets: Collection[str], ignored: Sequence[Rect] = ()
    ) -> None:
        self._before, self._secrets, self._ignored = before, secrets, ignored
        self._known = {*recorded.texts, *map(without_digits, self._texts_of(before))}
        self._since: dict[str, float] = {}  # the new texts that show now
        self._gone: list[str] = []
        self._latest = before
        self.stood: WindowState | None = None
        """In a window with no tree, the last such state."""

    def see(self, state: WindowState) -> None:
        if state.tree:
            self._see_texts(self._texts_of(state), state.frame.at)
        elif differs_by_more_than_a_bar(self._latest.frame, state.frame, self._ignored):
            if self._latest is not self._before and state.frame.at - self._latest.frame.at >= READABLE_S:
                self.stood = self._latest
            self._latest = state

    def notes(self) -> list[str]:
        """On the texts that came and went, and that the recording never had."""
        if not (gone := [text for text in self._gone if text not in self._since]):
            return []
        listed = ", ".join(map(quoted, gone[:_MOST_TEXTS])) + " and more" * (len(gone) > _MOST_TEXTS)
        return [f"For a while the window showed {listed}, which the recording never had."]

    def _see_texts(self, texts: Collection[str], at: float) -> None:
        for text in [text for text in self._since if text not in texts]:
            if at - self._since.pop(text) >= READABLE_S and text not in self._gone:
                self._gone.append(text)
        for text in texts:
            if without_digits(text) not in self._known:
                self._since.setdefault(text, at)

    def _texts_of(self, state: WindowState) -> list[str]:
        if not state.tree:
            return []
        root = without_typed_text(state.tree, everywhere=bool(self._secrets))
        return [scrubbed_text(text, self._secrets) for text in shown_texts(root) if text != MASK]
