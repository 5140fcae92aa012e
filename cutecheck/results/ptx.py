"""The PTX of a user's kernels: what is counted in it, and its files in a run's folder."""

import gzip
import re
import shutil
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from cutecheck.base.files import writable_folder

FOLDER = "ptx"  # beside results.json
OUR_FILE = re.compile(r"[0-9a-f]{64}\.ptx\.gz")
ENTRY = re.compile(r"^(?:\.\w+ )*\.entry ([\w$]+)", re.MULTILINE)
SAYS_NOTHING = re.compile(r"//.*|^\s*\.(?:loc|file)\s.*|\0", re.MULTILINE)
OPCODE = re.compile(r"(?:^|[;{])[ \t]*(?:@\S+\s+)?([a-z][\w.:]*\w)(?=[\s;])", re.MULTILINE)
COUNTED = {
    "mmas": re.compile(r"(mma|wmma\.mma|wgmma\.mma_async|tcgen05\.mma)\."),
    "copies": re.compile(
        r"(cp\.async\.(ca|cg|bulk)|cp\.reduce|ldmatrix|stmatrix|tcgen05\.(ld|st|cp))\.(?!\w+_group)"
    ),
    "barriers": re.compile(r"(bar|barrier|mbarrier)\."),
}


def entries(ptx: str) -> dict[str, str]:
    """Each kernel's code by its symbol, in the order of launch, less its name, comments and line numbers."""
    ptx = SAYS_NOTHING.sub("", ptx)
    found = {}
    for start in ENTRY.finditer(ptx):
        code = _through_its_body(ptx, start.start()).replace(start[1], "kernel")
        found[start[1]] = "".join(f"{line.rstrip()}\n" for line in code.splitlines() if line.strip())
    return dict(sorted(found.items(), key=lambda entry: entry[0].rpartition("_")[2].zfill(8)))


def _through_its_body(ptx: str, start: int) -> str:
    """Inline assembly may close a block at the start of a line, so the braces are counted."""
    depth = 0
    for brace in re.compile("[{}]").finditer(ptx, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return ptx[start : brace.end()]
    return ptx[start:]


def opcodes(code: str) -> Counter[str]:
    return Counter(OPCODE.findall(code))


def count_instructions(code: str) -> dict[str, int]:
    """As often as each is written, however often it runs."""
    written = opcodes(code).items()
    return {name: sum(n for opcode, n in written if kind.match(opcode)) for name, kind in COUNTED.items()}


def file_name(digest: str) -> str:
    return f"{digest}.ptx.gz"


def keep(digests: Iterable[str], source: Path, out: Path) -> None:
    """In place of an earlier run's."""
    wanted = set(map(file_name, digests))
    for path in (out / FOLDER).glob("*"):
        if OUR_FILE.fullmatch(path.name) and path.name not in wanted:
            path.unlink()
    for name in wanted:
        shutil.copyfile(source / name, writable_folder(out / FOLDER) / name)


def read(digest: str, folders: Iterable[Path]) -> str | None:
    """From whichever of these runs has it."""
    for folder in folders if OUR_FILE.fullmatch(file_name(digest)) else ():
        try:
            return gzip.decompress((folder / FOLDER / file_name(digest)).read_bytes()).decode(
                errors="replace"
            )
        except (OSError, EOFError, zlib.error):
            continue
    return None
