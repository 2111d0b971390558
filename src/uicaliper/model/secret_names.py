"""The words by which a name, a label or a title tells of a secret."""

import re

PASSWORD_WORDS = (
    "password", "passwd", "passphrase", "passcode", "passwort", "kennwort", "mot de passe", "contraseña",
    "wachtwoord", "пароль", "パスワード", "パスフレーズ", "暗証", "密码", "密碼", "비밀번호",
)  # fmt: skip
# These must stand alone, because they also occur inside harmless words. "PIN" must be in capitals, because
# "pin" as often means the pin of a connector.
_SHORT_WORDS = re.compile(r"(?<![A-Z])(PIN|CVV|CVC)(?![A-Za-z])|(?<![a-z])pwd(?![a-z])|Pwd(?![a-z])")
# A cell with more words than this is a sentence about passwords, and not the label of the next cell.
LABEL_WORDS = 5
# A label that goes on like this names a fact about a password, as "Password expiry days" does.
_ABOUT_A_PASSWORD = re.compile(
    r"(pass(word|wd|phrase|code)|pwd|pin)s?[\s_-]*((min|max)(imum)?[\s_-]*)?(hint|expir|age(?![a-z])|days|lifetime"
    r"|valid(ity| for| until)|length|polic|rule|strength|complexity|history|attempts|retries|question|file|url)",
    re.IGNORECASE,
)
# A text that merely stands by a field may also be a message, a heading, or the label of another thing.
_NO_LABEL = re.compile(
    r"^\W*(wrong|invalid|incorrect|bad|forgot|forgotten|lost|no)\b"
    r"|passwords? +(is|are|was|has|must|should|do|does|cannot|will) +\w"
    r"|password[\s-]*(less|manager|server|prompt|changed|updated|saved|last|type|method|format|settings)\b"
    r"(?!.*(password|key|code))"
    r"|\blast password (change|reset|update)"
    r"|password (reset|recovery|change)( (e-?mail|address|phone|date|page)|\W*$)",
    re.IGNORECASE,
)


def sounds_secret(name: str) -> bool:
    return any(word in name.casefold() for word in PASSWORD_WORDS) or bool(_SHORT_WORDS.search(name))


def names_a_secret(label: str) -> bool:
    """And not a fact about one."""
    return sounds_secret(_ABOUT_A_PASSWORD.sub(" ", label))


def is_only_about_a_secret(text: str) -> bool:
    """As "Wrong password" and "Password manager" are."""
    return bool(_NO_LABEL.search(text))


def labels_a_secret(text: str) -> bool:
    return sounds_secret(text) and len(text.split()) <= LABEL_WORDS
