from unittest import mock

import msgspec
import pytest

from uicaliper.desktop.markdown.render import to_markdown
from uicaliper.desktop.tree.secret_fields import SecretPlaces, TreeWithSecretFields
from uicaliper.desktop.tree.secrets import (
    SecretFields,
    holds_secret,
    with_secrets_marked,
    without_secret_cells,
    without_typed_text,
)
from uicaliper.model.geometry import Rect
from uicaliper.model.node import GridSummary, Node
from uicaliper.model.ports import Focused, NotAnswering


def window(**pin):
    def field(name, **more):
        return {"automationId": "", "name": name, "controlType": "Edit", "className": "", **more}

    root = field(
        "Login", controlType="Window", children=[field("User", value="minato"), field("Door", **pin)]
    )
    return msgspec.convert(root, Node)


def test_a_password_that_is_shown_stays_out_of_the_tree():
    secrets = SecretFields()
    secrets.hide(window(isPassword=True))

    user, pin = secrets.hide(window(value="zq7xjv9kw")).children

    assert (user.value, pin.value, pin.is_password) == ("minato", None, True)


def node(kind, name="", *children, **more):
    return Node(automation_id="", name=name, control_type=kind, class_name="", children=children, **more)


@pytest.mark.parametrize(
    "name", ["New password", "Kennwort", "Passphrase", "PIN", "txtPwd", "db_pwd", "Card CVV"]
)
def test_telling_names(name):
    assert holds_secret(node("Edit", name))


@pytest.mark.parametrize("name", ["SHIPPING", "Pin 3", "SPIN", "Passenger", "Secretary", "PINK"])
def test_harmless_names(name):
    assert not holds_secret(node("Edit", name))


def test_a_reader_is_told_that_a_cell_is_a_password():
    titles = node("Header", "", node("HeaderItem", "User"), node("HeaderItem", "Password"))
    row = node("DataItem", "", node("DataItem", "aoba"), node("DataItem", "hunter2"), row=0)
    root = node("Window", "Users", node("DataGrid", "", titles, row, summary=GridSummary(1, 2)))

    assert to_markdown(with_secrets_marked(root)).text.endswith("| aoba | (password) |")


def rows(*lines):
    return [node("DataItem", "", *(node("DataItem", text) for text in line)) for line in lines]


def test_titles_that_are_plain_cells():
    lines = rows(("User", "Password", "City"), ("aoba", "hunter2", "Kobe"))
    table = without_secret_cells(node("DataGrid", "", *lines, summary=GridSummary(2, 3)))

    assert [[cell.name for cell in row.children] for row in table.children] == [
        ["User", "Password", "City"],
        ["aoba", "", "Kobe"],
    ]


def test_a_sentence_about_passwords_labels_nothing():
    lines = rows(("The page to reset a password is slow", "Open"), ("Password", "hunter2"))
    table = without_secret_cells(node("DataGrid", "", *lines, summary=GridSummary(2, 2)))

    assert [row.children[1].name for row in table.children] == ["Open", ""]


def test_a_label_with_a_dot_for_each_character():
    assert holds_secret(node("Edit", "Code ●●●", value="471"))
    assert not holds_secret(node("Edit", "● Name", value="Aoba"))


def test_masking_all_text_empties_a_rich_editor():
    assert (
        without_typed_text(node("Edit", "Notes", node("Text", "Dear Aoba")), everywhere=True).children == ()
    )


BOX, NARROWER = Rect(100, 40, 200, 24), Rect(100, 40, 170, 24)


def page(field, label="", heading="Sign in"):
    texts = node("Text", heading, rect=Rect(10, 200, 90, 18)), node("Text", label, rect=Rect(10, 43, 80, 18))
    return node("Window", "App", *texts, field, rect=Rect(0, 0, 400, 300))


HIDING, SHOWING = node("Edit", rect=BOX, is_password=True), node("Edit", rect=NARROWER, value="hunter2")


@pytest.mark.parametrize(
    ("label", "is_secret"),
    [
        ("Password:", True),
        ("New PIN", True),
        ("Town", False),
        ("Reset your password", False),
        ("Password hint", False),
        ("Password manager", False),
        ("Password reset email", False),
        ("Password recovery", False),
        ("Last password change", False),
        ("Passwordless login", False),
        ("Wrong user name or password", False),
        ("Passwords do not match", False),
        ("Password reset code", True),
        ("Password manager key", True),
        ("Last password", True),
        ("Your password is", True),
    ],
)
def test_an_unnamed_field_goes_by_the_label_beside_it(label, is_secret):
    stored = without_typed_text(SecretPlaces().mark(page(SHOWING, label)), everywhere=False)

    assert ("hunter2" not in repr(stored)) == is_secret


@pytest.mark.parametrize(
    ("before", "after", "is_secret"),
    [
        (page(HIDING), page(SHOWING), True),
        (page(HIDING, "Code"), page(SHOWING, "Code", "Wrong code"), True),
        (page(HIDING, "Code"), page(SHOWING, "Town"), False),
        (page(HIDING), page(SHOWING, heading="Your address"), False),
        (page(HIDING), page(node("Edit", rect=BOX.moved(0, 30), value="Kobe")), False),
    ],
    ids=["no label", "same label", "other label", "next page", "other place"],
)
def test_a_plain_field_in_the_place_of_a_password_field(before, after, is_secret):
    places = SecretPlaces()
    places.mark(before)

    assert holds_secret(places.mark(after).children[-1]) == is_secret


def wizard(field, *leads, tab="Setup"):
    texts = (node("Text", text) for text in ("Acme", "Account", "Company", "Finish", *leads))
    return node("Window", "App", node("TabItem", tab, states=("selected",)), *texts, field)


@pytest.mark.parametrize(
    ("before", "after", "is_secret"),
    [
        (wizard(HIDING, "Choose a secret"), wizard(SHOWING, "Name your firm"), False),
        (wizard(HIDING, tab="Login"), wizard(SHOWING, tab="Search"), False),
        (wizard(HIDING, "Choose a secret"), wizard(SHOWING, "Choose a secret", "Too short"), True),
        (wizard(HIDING, "Choose a secret", "Too short"), wizard(SHOWING, "Choose a secret"), True),
        (wizard(HIDING, "30 s left"), wizard(SHOWING, "29 s left"), True),
        (wizard(HIDING, "Show"), wizard(SHOWING, "Hide"), True),
        (wizard(HIDING, "It is hidden"), wizard(SHOWING, "The password is on show"), True),
    ],
    ids=["next page", "other tab", "message comes", "message goes", "countdown", "toggle", "hint"],
)
def test_pages_that_share_most_texts_have_their_own_fields(before, after, is_secret):
    places, fields = SecretPlaces(), SecretFields()
    fields.hide(places.mark(before))

    assert holds_secret(fields.hide(places.mark(after)).children[-1]) == is_secret


def test_the_focus_is_marked_as_in_the_tree_which_is_read_once_a_visit():
    inner = mock.Mock()
    tree = TreeWithSecretFields(inner)

    def focus_on(key, field):
        inner.follow_focus.return_value, inner.read.return_value = [Focused(key=key, node=field)], page(field)
        return tree.follow_focus(1)[-1].node

    assert not holds_secret(focus_on("user", node("Edit", rect=BOX.moved(0, 30))))
    focus_on("hiding", HIDING)
    assert all(holds_secret(focus_on("showing", SHOWING)) for _ in range(3))
    assert inner.read.call_count == 3

    inner.read.side_effect = NotAnswering("frozen")
    assert focus_on("next", SHOWING) is None
