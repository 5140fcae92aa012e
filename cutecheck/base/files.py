"""Writing files so that a reader never sees half of one."""

import tempfile
import uuid
from pathlib import Path

from cutecheck.base.errors import UnableError


def write_atomically(path: Path, content: str | bytes) -> None:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        with draft.open("xb") as file:
            try:
                file.write(data)
                file.flush()
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise UnableError(f"can't write {path}: {error.strerror}") from error


def writable_folder(folder: Path) -> Path:
    """Make the folder, and prove that it takes a file before any work is spent on filling it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UnableError(f"can't write to the folder {folder}: {error.strerror}") from error
    return folder.resolve()
