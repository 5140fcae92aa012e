"""What pip would install, we install: pip's settings, against stand-in servers on this machine."""

import functools
import http.server
import os
import socket
import ssl
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest
from packaging.version import Version
from support.fake_releases import dsl_files, publish, use_index, wheel, write, yank

from cutecheck.base.errors import UnableError
from cutecheck.releases import index, installers, pip_settings
from cutecheck.releases.names import parse
from cutecheck.releases.sandbox import sandbox


class Shelf(http.server.SimpleHTTPRequestHandler):
    """An index, and a proxy that answers for any host with that index."""

    def translate_path(self, path):
        return super().translate_path(urlsplit(path).path)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def shelf(monkeypatch, tmp_path):
    folder = use_index(monkeypatch, tmp_path)
    for name in list(os.environ):
        if name == "UV_OFFLINE" or name.lower().endswith(("_proxy", "_ca_bundle")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setenv("PIP_RETRIES", "0")
    publish(folder, "5.1.0")
    return folder


@pytest.fixture
def serve(shelf):
    servers = []

    def start(tls=None):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Shelf, directory=shelf))
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def down():
    """An address of ours that refuses every connection."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{closed.getsockname()[1]}"


def installed(name):
    with sandbox(index.resolve(parse(name), False), {}) as box:
        return box.environment.probe(box.variables)


def test_settings_are_read_in_pips_order_whatever_else_they_say(tmp_path, monkeypatch):
    files = {
        "shared/pip/pip.conf": "[global]\nindex-url = all\nproxy = all\n[install]\ntrusted-host = all",
        "home/.pip/pip.conf": "[global]\nindex-url = old\ncert = old\nfind-links = old\nquiet = 3",
        "home/.config/pip/pip.conf": "[global]\nindex_url = me\nCERT = me\ntrusted-host = me\nuser = true",
        "venv/pip.conf": "[global]\nindex-url = venv\n[download]\ncert = venv",
        "named.conf": "[global]\nextra-index-url =\n    one%20\n    two",
    }
    write(tmp_path, files)
    for name in ("PIP_CONFIG_FILE", "PIP_INDEX_URL", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"HOME": tmp_path / "home", "XDG_CONFIG_DIRS": tmp_path / "shared"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    monkeypatch.setenv("PIP_PROXY", "variable")
    monkeypatch.setenv("PIP_CERT", "")
    right = {"index-url": "venv", "cert": "me", "find-links": "old", "trusted-host": "all"}
    assert pip_settings.read().items() >= (right | {"proxy": "variable"}).items()
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "named.conf"))
    found = pip_settings.read()
    assert found["extra-index-url"] == "one%20 two" and found.get("find-links") != "old"


def test_the_index_is_reached_through_pips_proxy(serve, down, monkeypatch):
    monkeypatch.setattr(installers, "_pip_after", lambda uv, *_: uv)
    monkeypatch.setenv("PIP_INDEX_URL", f"http://{down}")
    monkeypatch.setenv("PIP_PROXY", serve())
    assert index.newest("", False) == Version("5.1.0")


@pytest.mark.parametrize(("setting", "role"), [("PIP_CERT", "CA:TRUE"), ("REQUESTS_CA_BUNDLE", "CA:FALSE")])
def test_a_certificate_is_trusted_only_where_pip_trusts_it(setting, role, serve, tmp_path, monkeypatch):
    """uv refuses a server whose certificate is an authority's, and pip does not."""
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=index"
    command += f" -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints={role}"
    subprocess.run([*command.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cert, key)
    monkeypatch.setenv("PIP_INDEX_URL", serve(tls))
    with pytest.raises(UnableError, match="certificate"):
        index.newest("", False)
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)
    monkeypatch.setenv(setting, str(cert))
    assert index.newest("", False) == Version("5.1.0")


def test_an_extra_index_that_is_down_stops_nothing(shelf, down, tmp_path, monkeypatch):
    """With settings that would send pip's own install astray, and wheels that overwrite each other."""
    libs = "nvidia-cutlass-dsl-libs"
    wheel(shelf, f"{libs}-base", "5.2.0", dsl_files("5.2.0"))
    wheel(shelf, f"{libs}-cu13", "5.2.0", dsl_files("5.2.0", cuda=13))
    wheel(shelf, "nvidia-cutlass-dsl", "5.2.0", {}, [f"{libs}-cu13; extra == 'cu13'", f"{libs}-base"])
    pins = write(tmp_path, {"pins": "nvidia-cutlass-dsl==5.1.0"}) / "pins"
    settings = f"[global]\nextra-index-url = http://{down}\nquiet = 3\nuser = true\nconstraint = {pins}"
    monkeypatch.setenv("PIP_CONFIG_FILE", str(write(tmp_path, {"pip.conf": settings}) / "pip.conf"))
    imported = installed("latest+cu13")
    assert (imported.version, imported.cuda) == ("5.2.0", "13.1")


def test_an_index_that_is_down_is_not_one_that_has_nothing(down, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"http://{down}")
    with pytest.raises(UnableError, match=down) as refusal:
        index.newest("", False)
    assert not isinstance(refusal.value, installers.NotOnIndexError)


def test_an_index_that_never_answers_has_a_limit(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(UnableError, match="no answer after"):
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{mute.getsockname()[1]}")
        installers.choose(index.DSL, False, seconds=0.3)


@pytest.mark.parametrize("name", ["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX"])
@pytest.mark.parametrize(
    "url",
    [
        "https://me:hunter2@[oops/simple",
        "https://me:hun/ter2#hunter2@localhost/simple",
        "https://me:hunter2 hunter2@localhost/simple",
        "https://me:hunter2/simple",
        "https//me:hunter2@localhost/simple",
        "me:hunter2@localhost/simple",
        "https://hunter2@localhost:port/simple",
    ],
)
def test_a_password_is_never_printed(name, url, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv(name, url)
    for attempt in (lambda: installers.choose("absent", False), lambda: parse(url)):
        with pytest.raises(UnableError) as refusal:
            attempt()
        assert "ter2" not in str(refusal.value)


def test_a_malformed_file_is_named_and_not_quoted(tmp_path, monkeypatch):
    path = write(tmp_path, {"pip.conf": "index-url = https://me:hunter2@localhost"}) / "pip.conf"
    monkeypatch.setenv("PIP_CONFIG_FILE", str(path))
    with pytest.raises(UnableError, match=f"^pip's settings in {path} are malformed[^@]*$"):
        index.newest("", False)


def test_a_release_that_is_yanked_after_its_install_gets_a_warning(shelf):
    publish(shelf, "5.0.0")
    installed("5.1.0")
    assert index.yank_warnings(parse("5.1.0")) == []
    yank(shelf, "5.1.0")
    with sandbox(parse("5.1.0"), {}) as box:
        assert "5.1.0 has been yanked" in box.environment.warnings[0]
    assert index.newest("", False) == Version("5.0.0")
