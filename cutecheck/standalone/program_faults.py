"""Hold what a program gave against what is right."""

from typing import Any


def program_fault(rows: Any, got: Any, right: Any, may_be_refused: bool = False) -> str:
    """Nothing if they agree. `got` has a tuple for each row, or is the reason why there are none.

    >>> program_fault([(1,), (2,)], [("Int8(1)",), ("Int8(0)",)], [("Int8(1)",), ("Int8(4)",)])
    'wrong on 1 of 2 rows: result 0 of program(2) is Int8(0); right is Int8(4)'
    """
    if isinstance(got, str):
        return "" if may_be_refused and got.startswith("refused") else got
    if not got:  # it was only compiled
        return ""
    wrong = [
        (row, ours, theirs) for row, ours, theirs in zip(rows, got, right, strict=True) if ours != theirs
    ]
    if not wrong:
        return ""
    row, ours, theirs = wrong[0]
    call, count = f"program({', '.join(map(str, row))})", f"wrong on {len(wrong)} of {len(rows)} rows"
    if len(ours) != len(theirs):
        return f"{count}: {call} gives {len(ours)} results; right is {len(theirs)}"
    place = next(place for place in range(len(ours)) if ours[place] != theirs[place])
    return f"{count}: result {place} of {call} is {ours[place]}; right is {theirs[place]}"


def programs_fault(programs: dict[str, Any], answers: list[Any]) -> str:
    """The first fault, with the source of its program."""
    for (name, (source, rows, right, may_be_refused)), got in zip(programs.items(), answers, strict=True):
        if fault := program_fault(rows, got, right, may_be_refused):
            return f"{name}: {fault}\n{source}"
    return ""
