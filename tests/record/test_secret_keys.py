"""The rules for secret keys, with literal times: every order in which an app can report its input."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.ports import Focused, Shown
from uicaliper.model.text_edits import inserted_between
from uicaliper.record.presses import Press
from uicaliper.record.secret_keys import KeyClassifier


def focus(key, kind="Edit", inserted="", **fields):
    node = Node(automation_id=key, name="", control_type=kind, class_name="", **fields)
    return Focused(key=key, node=node, inserted=inserted)


NAME, BOX, BUTTON = focus("name"), focus("box", "CheckBox", rect=Rect(0, 0, 9, 9)), focus("go", "Button")
PASSWORD = focus("password", is_password=True)
CANVAS = focus("canvas", "Pane")
GONE = Focused(key="dialog", node=None)


def showing(holder, **controls):
    shown = (Shown(key=key, node=focus(key).node, pieces=tuple(pieces)) for key, pieces in controls.items())
    return Focused(key=holder.key, node=holder.node, inserted="", shown_elsewhere=tuple(shown))


class Typing:
    """Presses and the app's answers in turn, on a clock that each answer advances. `^` stands for Shift."""

    def __init__(self, holder):
        self.classifier, self.now, self.presses, self.holder = KeyClassifier(), 0.0, [], holder
        self.idle(1)

    def type(self, text):
        for char in text:
            kind = "navigation" if char in "\t\n" else "case" if char == "^" else "text"
            self.presses.append(Press(self.now, kind, char, secret=False if kind == "navigation" else None))
            self.classifier.add(self.presses[-1])
        return self

    def click(self, x, y):
        self.classifier.add(Press(self.now, "navigation", point=(x, y), secret=False))
        return self

    def answer(self, *holders):
        self.now += 0.03
        self.classifier.note_answer(holders, asked_at=self.now, answered_at=self.now + 0.001)
        self.classifier.give_up(self.now)
        last = holders[-1]
        self.holder = Focused(key=last.key, node=last.node, inserted=last.inserted and "")
        return self

    def idle(self, seconds):
        for _ in range(round(seconds / 0.03)):
            self.answer(self.holder)
        return self

    def written(self):
        self.idle(4)
        return "".join({True: "*", False: press.text}[press.secret] for press in self.presses)


def test_text_that_a_plain_field_gained_is_safe_at_once():
    typing = Typing(NAME).type("ab").answer(focus("name", inserted="AB")).idle(0.1)
    assert [press.secret for press in typing.presses] == [False, False]


def test_an_answer_given_before_the_app_handled_the_keys_proves_nothing():
    assert Typing(NAME).click(50, 50).type("secret").written() == "******"
    assert Typing(BUTTON).type("\tsecret").written() == "\t******"


def test_dialog_that_took_the_keys_midway_and_is_gone():
    typing = Typing(NAME).type("hello\n").answer(focus("name", inserted="he"), GONE, NAME)
    assert typing.written() == "he***\n"


@pytest.mark.parametrize("secret", ["admin", "admin123", "ad"])
def test_password_that_starts_like_the_name(secret):
    stars = "*" * len(secret)
    after = Typing(NAME).type(f"admin\t{secret}").answer(focus("name", inserted="admin"), PASSWORD)
    assert after.written() == f"admin\t{stars}"
    before = Typing(PASSWORD).type(f"{secret}\tadmin").answer(PASSWORD, focus("name", inserted="ad"))
    assert before.idle(0.1).answer(focus("name", inserted="min")).written() == f"{stars}\tadmin"


def test_visit_to_a_password_field_that_the_app_never_announced():
    assert Typing(BUTTON).type("\tsecret\t").answer(BUTTON, BOX).written() == "\t******\t"
    typing = Typing(BUTTON).type("\tsam1\tsam").answer(BUTTON, focus("name", inserted="sam"))
    assert typing.written().startswith("\t****\t")


def test_text_that_the_app_adds_by_itself_does_not_unmask_a_password():
    typing = Typing(NAME).type("\t1").answer(focus("name", inserted="1,000.00"), PASSWORD)
    assert typing.written() == "\t*"


def test_keys_of_an_input_method_are_safe_once_it_commits():
    typing = Typing(NAME).type("kensaku ").idle(1).type("\n").answer(focus("name", inserted="検索"))
    assert typing.written() == "kensaku \n"


@pytest.mark.parametrize("shown", ["••••", "****", "•••4"])
def test_plain_field_that_draws_a_mask_is_a_password_field(shown):
    assert Typing(NAME).type("1234").answer(focus("name", inserted=shown, value=shown)).written() == "****"


def test_typed_star_is_no_mask():
    assert Typing(NAME).type("2*3").answer(focus("name", inserted="2*3")).written() == "2*3"


def test_editor_that_the_first_key_opens_in_a_cell():
    sheet, editor = focus("sheet", "DataGrid"), focus("editor", inserted=None, value="12")
    typing = Typing(sheet).click(50, 50).type("12").answer(sheet, focus("cell", "Group"), editor).idle(0.1)
    assert typing.type("\n").answer(Focused(key="editor", node=None), sheet).written() == "12\n"


def test_keys_that_leave_no_text_are_safe_once_every_move_is_accounted_for():
    assert Typing(NAME).type("\t ").answer(NAME, BOX).written() == "\t "
    assert Typing(BOX).click(5, 5).type(" ").written() == " "
    assert Typing(BOX).click(50, 50).idle(1).type("x").written() == "*"


@pytest.mark.parametrize("kind", ["Pane", "Group", "Custom", "Window", "Image", "DataGrid", "Button"])
def test_a_control_that_shows_nothing_may_be_a_prompt(kind):
    assert Typing(focus("any", kind)).type("my key").written() == "******"


def test_a_page_may_be_a_prompt_too():
    page = focus("page", "Document", states=("readonly",))
    assert Typing(page).type("4").idle(1).type("2").written() == "**"
    assert Typing(page).type(" ").written() == " "


def test_letters_choose_in_a_list_and_one_answers_a_dialog():
    chosen = focus("cities", "ComboBox", value="Osaka")
    assert Typing(focus("cities", "ComboBox")).type("o").answer(chosen).idle(1).type("s").written() == "os"
    assert Typing(chosen).type("hunter").written() == "******"
    assert Typing(BUTTON).type("y").answer(BUTTON, NAME).written() == "y"


@pytest.mark.parametrize(("shown", "written"), [("XXXX", "****"), ("    ", "****"), ("1,x34", "1x34")])
def test_a_field_may_format_the_keys_or_mask_them_with_any_character(shown, written):
    assert Typing(NAME).type("1x34").answer(focus("name", inserted=shown)).written() == written


def test_keys_that_a_field_shows_in_other_signs_or_amid_its_own_before_a_key_that_moves_nothing():
    assert Typing(NAME).type("7*8-1\n").answer(focus("name", inserted="7×8−155")).written() == "7*8-1\n"
    assert Typing(NAME).type("5551\n").answer(focus("name", inserted="(555) 1")).written() == "5551\n"
    assert Typing(NAME).type("a\nb").answer(focus("name", inserted="a\u2029b")).written() == "a\nb"


def test_a_plain_field_whose_keys_are_drawn_as_dots_elsewhere():
    typed = replace(showing(NAME, label=["●", "●"]), inserted="42")
    assert Typing(NAME).type("42").answer(typed).written() == "**"


def test_a_field_that_leaves_the_last_key_in_clear():
    assert Typing(focus("name", value="••b")).type("c").answer(focus("name", inserted="c")).written() == "*"


def test_keys_that_another_control_repeats():
    typing = Typing(CANVAS).click(5, 5).type("12\n13\n")
    typing.answer(showing(CANVAS, address=["A1", "A2"], bar=["Item", "1", "2", "1"]))
    assert typing.answer(showing(CANVAS, bar=["3"])).written() == "12\n13\n"


def test_text_elsewhere_unmasks_only_the_whole_run_that_it_spells():
    typing = Typing(CANVAS).type("1234").click(5, 5).type("1").answer(showing(CANVAS, bar=["1"]))
    assert typing.written() == "****1"
    assert Typing(CANVAS).answer(showing(CANVAS, bar=["7"])).idle(0.1).type("7").written() == "*"
    assert Typing(CANVAS).type("7").answer(showing(CANVAS, password=["7"])).written() == "*"
    assert Typing(PASSWORD).type("7").answer(showing(PASSWORD, bar=["7"])).written() == "*"


def test_only_a_password_field_makes_a_key_secret_beyond_doubt():
    def doubts(typing):
        typing.idle(4)
        return {press.in_doubt for press in typing.presses}

    assert doubts(Typing(CANVAS).type("^Ab")) == {True}
    assert doubts(Typing(PASSWORD).type("^Ab")) == {False}
    assert doubts(Typing(NAME).type("ab").answer(focus("name", inserted="**", value="**"))) == {False}
    frozen = Typing(PASSWORD).type("ab")
    frozen.classifier.give_up(frozen.now + 10)
    assert doubts(frozen) == {False}


def test_the_screen_is_asked_about_keys_that_the_tree_missed_but_for_a_password_field_or_a_terminal():
    def asked(typing):
        assert set(typing.written()) == {"*"}
        return {press.unseen for press in typing.presses}

    for holder in (CANVAS, NAME, BUTTON, focus("sheet", "DataGrid"), focus("fonts", "List")):
        assert asked(Typing(holder).type("^Ab")) == {True}
    assert asked(Typing(PASSWORD).type("^Ab")) == {False}
    assert asked(Typing(BUTTON).type("ab").idle(1).answer(PASSWORD)) == {False}
    assert asked(Typing(NAME).type("ab").answer(focus("name", inserted="**", value="**"))) == {False}
    assert asked(Typing(replace(NAME, is_terminal=True)).type("ab")) == {False}


def test_space_on_a_button_may_open_a_password_dialog():
    assert Typing(BUTTON).type(" ").idle(1).type("secret").written() == " ******"


def test_shift_is_as_secret_as_the_key_that_it_shapes():
    typing = Typing(NAME).type("^A\t^B^\t").answer(focus("name", inserted="A"), PASSWORD, BOX)
    assert typing.written() == "^A\t**^\t"


def test_back_end_that_gives_only_values():
    def name(value):
        return focus("name", inserted=None, value=value)

    assert Typing(name("Mr ")).type("Li\tLi2").answer(name("Mr Li"), PASSWORD).written() == "Li\t***"


@pytest.mark.parametrize(
    ("before", "after", "gained"),
    [("", "ab", "ab"), ("aa", "aaa", "a"), ("ac", "abc", "b"), ("abc", "a", "")],
)
def test_inserted_between(before, after, gained):
    assert inserted_between(before, after) == gained


@example(start=1, keys="aaaa\t\t\ta\ta", pace=[(5, 0, 0.6)])
@given(
    start=st.integers(0, 3),
    keys=st.text("abc\t", min_size=1, max_size=14),
    pace=st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 5), st.sampled_from([0, 0, 0.1, 0.6])), max_size=6
    ),
)
def test_no_pace_of_typing_and_answering_unmasks_a_key_of_a_password(start, keys, pace):
    ring = [NAME, PASSWORD, BOX, focus("city")]
    places = [(start + keys[:n].count("\t")) % len(ring) for n in range(len(keys) + 1)]
    typing, sent, handled = Typing(ring[start]), 0, 0
    for more_sent, more_handled, pause_s in [*pace, (len(keys), len(keys), 0)]:
        typing.type(keys[sent : sent + more_sent])
        sent = min(sent + more_sent, len(keys))
        holders = [[places[handled], ""]]
        for _ in range(min(more_handled, sent - handled)):
            if keys[handled] == "\t":
                holders.append([places[handled + 1], ""])
            elif places[handled] in (0, 3):
                holders[-1][1] += keys[handled]
            handled += 1
        typing.answer(*(Focused(key=ring[p].key, node=ring[p].node, inserted=text) for p, text in holders))
        typing.idle(pause_s)
    assert all(shown in "*\t" for shown, place in zip(typing.written(), places, strict=False) if place == 1)
