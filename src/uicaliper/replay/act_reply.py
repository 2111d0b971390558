"""What `act` says of a step: what changed, which controls are new, and which ones a name may mean."""

from collections import Counter
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from uicaliper.desktop.refs.book import ref_of
from uicaliper.desktop.refs.targets import Target
from uicaliper.desktop.tree.cells import cell_text, focus_path
from uicaliper.desktop.tree.controls import caption_of
from uicaliper.desktop.tree.known_secrets import KnownSecrets
from uicaliper.desktop.tree.labels import label_of
from uicaliper.model.node import Node
from uicaliper.model.steps import TreeDiff
from uicaliper.replay.act_actions import target_for
from uicaliper.replay.results import Ambiguous, MayBeUnread, WindowState
from uicaliper.replay.target_in_tree import centre, described, is_shown
from uicaliper.replay.target_search import Found
from uicaliper.steps.masked_text import repeats
from uicaliper.steps.tree_diff import diff_trees
from uicaliper.steps.wording import describe_changes, one_line, quoted_list

_MOST_SENTENCES = 30  # a new page changes hundreds of controls, which would swamp the reply
_MOST_CONTROLS = 40  # in one list: a dialog, a menu, or a screenful of rows
_MOST_SWITCHED = 4  # controls that are enabled or disabled get a sentence each, up to this many
_MOST_NEIGHBOURS = 2  # a row's first texts say which it is


def tree_changes(before: Node | None, after: Node | None) -> list[str]:
    if not (before and after):
        return []
    before, after = _captioned(before), _captioned(after)
    diff, together = _switched_together(diff_trees(before, after, live=True))
    told = Counter([*(text for _, text in describe_changes(diff)), *together])
    sentences = [f"{text}, {count} times." if count > 1 else f"{text}." for text, count in told.items()]
    if (more := len(sentences) - _MOST_SENTENCES) > 0:
        sentences[_MOST_SENTENCES:] = [f"{more} more changes are not listed."]
    return sentences


def _switched_together(diff: TreeDiff | None) -> tuple[TreeDiff | None, list[str]]:
    """A modal dialog disables all that is behind it. Returns the rest of the diff, and a sentence for those."""
    sentences = []
    for is_off, verb in ((True, "disabled"), (False, "enabled")):
        changes = diff.changed if diff else ()
        alike = [one for one in changes if one.property == "disabled" and bool(one.new) == is_off]
        if diff and len(alike) > _MOST_SWITCHED:
            names = quoted_list((one_line(one.name) for one in alike if one.name), _MOST_SWITCHED)
            sentences.append(f"{len(alike)} controls were {verb}" + f": {names}" * bool(names))
            diff = replace(diff, changed=tuple(one for one in changes if one not in alike))
    return diff, sentences


def focus_change(before: Node | None, after: Node | None) -> list[str]:
    old, new = (root and _focus(_captioned(root)) for root in (before, after))
    return [f"The focus is on {new}."] if before and new and new != old else []


def new_refs(before: Sequence[Target], after: Sequence[Target], secrets: Collection[str]) -> list[str]:
    """Those in a menu or a dialog come first, and then those in sight."""
    known = {one.mark.number for one in before}
    new = [one for one in after if one.mark.number not in known and not _repeats(one, secrets)]
    # A hundred rows come at once.
    new = [one for one in new if is_shown(one.shown) or not one.mark.is_in_table]
    new.sort(key=lambda one: (not one.mark.is_fleeting, not is_shown(one.shown)))
    listed = ", ".join(_entry(one, secrets, with_row=not _is_data(one)) for one in new[:_MOST_CONTROLS])
    more = f", and {len(new) - _MOST_CONTROLS} more: read with refs" * (len(new) > _MOST_CONTROLS)
    return [f"New: {listed}{more}."] if new else []


def candidates(
    tie: Ambiguous, state: WindowState, targets: Sequence[Target], secrets: Collection[str]
) -> str:
    def line(found: Found) -> str:
        if (target := target_for(found, targets)) and not _repeats(target, secrets):
            return _entry(target, secrets)
        x, y = centre(found.box)
        place = f"at {x - state.window.x},{y - state.window.y}" if is_shown(found.node) else "out of sight"
        return f"{found.node.control_type} {place}"

    lines = [f"- {line(Found(*found))}" for found in tie.found[:_MOST_CONTROLS]]
    if (more := len(tie.found) - _MOST_CONTROLS) > 0:
        lines.append(f"- and {more} more")
    remedy = (
        "If you mean this one, give its ref; for another, give its x and y"
        if isinstance(tie, MayBeUnread)
        else "Give the ref of one, or a text of its row as near"
    )
    return "\n".join((f"{tie.subject}. {remedy}:", *lines))


def _is_data(target: Target) -> bool:
    return target.shown.control_type in ("DataItem", "ListItem", "TreeItem")


def _entry(target: Target, secrets: Collection[str], *, with_row: bool = True) -> str:
    node, hide = target.shown, KnownSecrets(secrets).out_of_text
    is_cell = node.control_type == "DataItem"
    name = cell_text(node) if is_cell else caption_of(node).strip()
    if not (name or is_cell or target.mark.is_drawn):
        name = label_of(target.path)
    kind = "" if target.mark.is_drawn else "Cell" if is_cell else node.control_type
    words = " ".join(filter(None, (kind, name and f"“{one_line(hide(name))}”", f"[{ref_of(target.mark)}]")))
    others = [text for text in target.neighbours if text != name and not repeats(text, secrets)]
    near = ", ".join(f"“{one_line(hide(text))}”" for text in others[:_MOST_NEIGHBOURS])
    return f"{words} near {near}" if near and with_row else words


def _repeats(target: Target, secrets: Collection[str]) -> bool:
    """A reading of a secret may have a wrong character, and then no mask would fit it."""
    return target.mark.is_drawn and repeats(target.shown.name, secrets)


def _captioned(node: Node) -> Node:
    return replace(node, name=caption_of(node), children=tuple(map(_captioned, node.children)))


def _focus(root: Node) -> str | None:
    path = focus_path(root)
    return described(path[-1]) if path else None
