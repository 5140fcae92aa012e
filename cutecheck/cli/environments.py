"""`cutecheck environments`."""

from typing import Annotated

import typer

from cutecheck.base.errors import UnableError


def environments(
    prune: Annotated[bool, typer.Option("--prune", help="Remove those that no command is using.")] = False,
) -> None:
    """List the environments that are kept for other DSL releases, with their sizes and last use.

    One that has been removed is made again when a command needs it.
    """
    from rich.filesize import decimal

    from cutecheck.releases import shelf
    from cutecheck.results.words import counted, printable

    kept, removed, failures = shelf.kept(), [], []
    width = max((len(one.build) for one in kept), default=0)
    for one in kept:
        state = "in use" if one.is_in_use else ""
        if prune:
            try:
                state = "removed" if shelf.remove(one.root) else "in use"
            except OSError as error:
                state = "not removed"
                failures.append(f"can't remove {one.root}: {error.strerror}")
        removed += [one] * (state == "removed")
        used = f"last used {one.last_use:%Y-%m-%d %H:%M}"
        print(printable(f"{one.build:<{width}}  {decimal(one.size):>9}  {used}  {state}").rstrip())
    left = [one for one in kept if one not in removed]
    if prune:
        print(f"Removed {counted(len(removed), 'environment')}, {decimal(sum(x.size for x in removed))}.")
    print(
        f"{shelf.folder()} holds {counted(len(left), 'environment')}, {decimal(sum(x.size for x in left))}."
    )
    if failures:
        raise UnableError("; ".join(failures))
