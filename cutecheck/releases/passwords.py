"""Keeping passwords out of what we print. uv and pip hide them only in a URL that they can parse."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

MASK = "****"
LOGIN = re.compile(r"(?<![^\s`'\"(=])(\w+:/+)?[^\s`'\"(]+@(?=\S)")
WORDS_OF_A_URL = re.compile(r"[^\s:/@#?,]+")


def without_passwords(text: str, settings: Iterable[str] = ()) -> str:
    """`settings` are URLs that the text may quote, whole or in the pieces into which they were misread."""
    words = {form for setting in settings for word in _secret_words(setting) for form in _forms(word)}
    for word in sorted(words, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", MASK, text, flags=re.IGNORECASE)
    return LOGIN.sub(rf"\1{MASK}@", text)


def _secret_words(setting: str) -> Iterable[str]:
    """All before a URL's last `@`. Where that was left out, whatever stands in the place of a port."""
    for url in re.split(r"[\s,](?=\S*://)", setting):
        address = re.sub(r"^[^\s:/]*(:?//+|:/)", "", url)
        login = address.rpartition("@")[0] or "".join(re.findall(r"^[^:/\[]*:(?!\d+(?:/|$))(.*)", address))
        yield from WORDS_OF_A_URL.findall(login)


def _forms(word: str) -> tuple[str, ...]:
    return word, quote(word), unquote(word)
