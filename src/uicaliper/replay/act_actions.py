"""Carry out one step of `act`, with the actions of `App`."""

from collections.abc import Collection, Sequence

from uicaliper.desktop.markdown.render import BULLET
from uicaliper.desktop.refs.targets import Target
from uicaliper.desktop.tree.controls import TEXT_FIELDS
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.model.node import Node
from uicaliper.model.secret_names import sounds_secret
from uicaliper.replay import actions, fields, menus
from uicaliper.replay.act_steps import EDITS, Step, number_of, point_in
from uicaliper.replay.control import Control
from uicaliper.replay.engine import Engine
from uicaliper.replay.results import Ambiguous, Point, WindowState
from uicaliper.replay.scroll_search import scroll_into_view, wheel_place
from uicaliper.replay.scrolling import await_page
from uicaliper.replay.target_by_text import LiveText
from uicaliper.replay.target_in_tree import is_called_so, plain
from uicaliper.replay.target_named import NamedTarget, target_of
from uicaliper.replay.target_ref import Refs, target_at
from uicaliper.replay.target_search import Found, Search


class Action:
    """A step whose control has been looked up in the state `before`, which has the `targets`."""

    def __init__(
        self,
        engine: Engine,
        refs: Refs,
        step: Step,
        before: tuple[WindowState, Sequence[Target]],
        secrets: Collection[str],
    ) -> None:
        self._engine, self._refs, self._step, self._secrets = engine, refs, step, secrets
        self._state, self._targets = before
        self._place = self._place_of_step()
        self.found = self._found()
        """Its control, if that is there already."""

    @property
    def target(self) -> Target | None:
        """What has a ref of its control, or of what the control lies in."""
        return self.found and target_for(self.found, self._targets)

    def scroll_near(self) -> WindowState:
        """The state once the control is in view, so that the reply tells of the action and not of the scrolling."""
        place = self._place
        if not isinstance(place, Control) or not (place.row or (self.found and self.found.path)):
            return self._state
        if self._step.action == "scroll" and self._step.turn is None:
            return self._state
        target = NamedTarget(self._engine, place, self._secrets, wants_field=self._step.action in EDITS)
        return target.scroll_near(self._state) if target.way(self._state, wholly=False) else self._state

    def perform(self) -> None:
        engine, step, place, secrets = self._engine, self._step, self._place, self._secrets
        target = target_of(engine, place, secrets=secrets, scrolls=True, presses=step.action != "hover")
        text = step.text or ""
        match step.action:
            case "click":
                actions.click(engine, target, held_s=actions.PRESS_S)
            case "double_click":
                actions.click(engine, target, times=2)
            case "right_click":
                actions.click(engine, target, "Right")
            case "hover":
                actions.hover(engine, target)
            case "drag":
                goal = point_in(step.to or "") or self._control(step.to or "")
                actions.drag(engine, target, target_of(engine, goal, secrets=secrets, presses=False))
            case "type":
                fields.append(engine, target, text, must_show=True)
            case "press":
                actions.press_chords(engine, [step.key or ""])
            case "fill":
                fields.fill(engine, self._named, text, secrets, is_secret=text in secrets or self.is_secret)
            case "check":
                fields.set_checked(engine, self._named, step.tick, secrets)
            case "select" if text:
                menus.select(engine, self._named, text, secrets)
            case "select":
                menus.select_item(engine, self._named, secrets)
            case "scroll":
                self._scroll()
            case "menu":
                self._menu()

    @property
    def is_secret(self) -> bool:
        """Whether its field is known to be for a password. In pixels only the label tells."""
        target, found = self.target, self.found
        names = (self._step.name or "", found.node.name if found and not found.path else "")
        return bool(target and target.mark.is_secret) or any(map(sounds_secret, names))

    @property
    def plain_field(self) -> Node | None:
        """Its field or cell, if the tree has that and it is for no password."""
        node = self.found.node if self.found and self.found.path and not self.is_secret else None
        is_field = node is not None and node.control_type in (
            *TEXT_FIELDS - {"Document"},
            "Slider",
            "DataItem",
        )
        return node if node and is_field and not any(map(holds_secret, node.walk())) else None

    def _scroll(self) -> None:
        engine, turn = self._engine, self._step.turn
        if turn is None:
            return scroll_into_view(engine, self._named, secrets=self._secrets)
        place = self._place or wheel_place(engine, self._state, turn[0])
        target = target_of(engine, place, secrets=self._secrets, scrolls=True, presses=False)
        actions.scroll(engine, target, *turn)
        return await_page(engine, self._state)

    def _menu(self) -> None:
        engine, step, path = self._engine, self._step, self._step.menu_path
        if not (step.ref or step.point):
            first = Control(path[0] if path else "", step.role, self._near())
            menus.choose_from_menu(engine, [path[0] if path else first, *path[1:]], first, self._secrets)
        elif path:
            menus.choose_from_menu(engine, [self._named, *path], self._named, self._secrets)
        else:
            actions.click(engine, target_of(engine, self._place, scrolls=True), held_s=actions.PRESS_S)

    @property
    def _named(self) -> Control:
        assert isinstance(self._place, Control)
        return self._place

    def _place_of_step(self) -> Control | Point | None:
        step = self._step
        if step.ref:
            is_search = step.action == "scroll" and step.turn is None
            return self._refs.pinned(number_of(step.ref) or 0, self._state, may_be_away=is_search)
        if step.point and step.action in ("fill", "select", "check", "menu"):
            return self._refs.pinned(
                target_at(self._targets, self._state, step.point).mark.number, self._state
            )
        if step.action == "menu" or not (step.name or step.role):
            return step.point
        return Control(self._as_in_tree(step.name) if step.name else "", step.role, self._near())

    def _near(self) -> Control | None:
        return self._control(self._step.near) if self._step.near else None

    def _control(self, text: str) -> Control:
        number = number_of(text)
        return self._refs.pinned(number, self._state) if number else Control(self._as_in_tree(text))

    def _as_in_tree(self, text: str) -> str:
        """`read` prints a list's item without the bullet that begins its name."""
        root = self._state.tree
        if root is None or is_called_so(root, text):
            return text
        return next(
            (node.name for node in root.walk() if plain(BULLET.sub("", node.name)) == plain(text)), text
        )

    def _found(self) -> Found | None:
        """`App` takes the one of several like rows that is in sight. An agent has read them all, so that is a tie."""
        if not isinstance(self._place, Control):
            return None
        search = Search(self._state, LiveText(self._engine, self._secrets), out_of_sight=True)
        try:
            return search.find(self._place, wants_field=self._step.action in EDITS)
        except Ambiguous as tie:
            if len({(node.control_type, len(path)) for node, path in tie.found}) == 1:
                raise
        return None


def target_for(found: Found, targets: Sequence[Target]) -> Target | None:
    """That of the control, or of the nearest one that it lies in. For a drawn one, that of the text in its middle."""
    if found.path:
        by_node = {id(one.path[-1]): one for one in targets}
        return next((by_node[id(node)] for node in reversed(found.path) if id(node) in by_node), None)
    drawn = [
        one
        for one in targets
        if one.mark.is_drawn and (box := one.shown.rect) and box.intersection(found.box)
    ]
    return drawn[0] if len(drawn) == 1 else None
