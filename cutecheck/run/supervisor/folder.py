"""In the controller: the folder of --out, from its lock to the last write."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.base.files import writable_folder
from cutecheck.results.record import Results
from cutecheck.run.outputs import Journal, claimed, write_final


class Folder:
    """Its path is None without --out, and once it has refused a write."""

    def __init__(self, config: pytest.Config) -> None:
        self.path: Path | None = None
        self.journal: Journal | None = None
        if not config.option.cutecheck_out:
            return
        out, held = Path(config.option.cutecheck_out), contextlib.ExitStack()
        config.add_cleanup(held.close)
        with self._writing():
            is_locked = config.option.cutecheck_run_id  # by `cutecheck run`
            self.path = writable_folder(out) if is_locked else held.enter_context(claimed(out))

    def begin(self, results: Results) -> None:
        if self.path and not self.journal:
            with self._writing():
                self.journal = Journal(self.path, results)

    def finish(self, results: Results) -> None:
        if self.path:
            with self._writing():
                write_final(results, self.path)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except UnableError as error:
            self.path = None
            raise pytest.UsageError(str(error)) from None
