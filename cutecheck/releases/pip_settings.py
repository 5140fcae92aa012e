"""Where and how `pip install` would fetch, by the rules of pip's manual, and the same in uv's terms."""

import configparser
import os
import sys
from pathlib import Path

from cutecheck.base.errors import UnableError

SOURCES = ("index-url", "extra-index-url", "find-links", "no-index")
ROUTES = ("proxy", "cert", "client-cert", "trusted-host")
BUNDLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
PROXIES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")


def read() -> dict[str, str]:
    """`pip config list` can't serve: `quiet` and `user` empty it, and it lists files out of their order."""
    files = configparser.RawConfigParser()
    files.optionxform = _key  # type: ignore[assignment, method-assign]
    for path in _files():
        try:
            files.read(path)
        except (configparser.Error, UnicodeError) as error:  # whose text quotes a line, password and all
            raise UnableError(f"pip's settings in {path} are malformed: see `pip config list`") from error
    layers = [dict(files[section]) for section in ("global", "install") if files.has_section(section)]
    layers.append({_key(name[4:]): value for name, value in os.environ.items() if name.startswith("PIP_")})
    bundle = next(filter(None, map(os.environ.get, BUNDLES)), "")
    return {
        key: " ".join(value.split())
        for layer in ({"cert": bundle}, *layers)
        for key, value in layer.items()
        if value and key in (*SOURCES, *ROUTES)
    }


def sources_for_uv(pip: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    """Flags and variables. A URL may hold a password, so none goes into a flag."""
    # pip passes over a folder that is missing, and uv would stop.
    places = map(_expanded, pip.get("find-links", "").split())
    links = [place for place in places if "://" in place or Path(place).exists()]
    variables = {
        "UV_DEFAULT_INDEX": pip.get("index-url"),
        "UV_EXTRA_INDEX_URL": pip.get("extra-index-url"),
        "UV_FIND_LINKS": ",".join(links),
        "UV_INDEX_STRATEGY": pip.get("extra-index-url") and "unsafe-best-match",  # as pip merges indexes
    }
    has_no_index = pip.get("no-index", "").lower() in ("1", "y", "yes", "t", "true", "on")
    return ["--no-index"] * has_no_index, _given(variables)


def routes_for_uv(pip: dict[str, str]) -> dict[str, str]:
    cert = _expanded(pip.get("cert", ""))
    return _given(
        {
            "SSL_CERT_DIR" if Path(cert).is_dir() else "SSL_CERT_FILE": cert,
            "SSL_CLIENT_CERT": _expanded(pip.get("client-cert", "")),
            "UV_INSECURE_HOST": pip.get("trusted-host"),
            **dict.fromkeys(PROXIES, pip.get("proxy")),
        }
    )


def _files() -> list[Path]:
    """A later one wins."""
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return []
    shared = [Path(base, "pip") for base in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]
    users = [Path.home() / ".pip", Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "pip")]
    folders = [*shared, Path("/etc"), *([] if Path(named).is_file() else users), Path(sys.prefix)]
    return [*(folder / "pip.conf" for folder in folders), *([Path(named)] if named else [])]


def _expanded(place: str) -> str:
    return str(Path(place).expanduser()) if place.startswith("~/") else place


def _key(name: str) -> str:
    return name.lower().replace("_", "-").removeprefix("--")


def _given(variables: dict[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if value}
