"""Each 32-bit word of a kernel's data gets a number of its own, by which it is known wherever it turns up.

`A0-3` is the first four words of the argument A, and `out2.0-1` the results of the second instruction.
"""

import zlib

Value = int | None  # None where it is not known

WORD_NAMES: dict[Value, tuple[str, int]] = {}  # by a word's number: where it comes from, and its place there


def words_of(source: str, first: int, count: int) -> list[Value]:
    numbers: list[Value] = []
    for place in range(first, first + count):
        number = zlib.crc32(f"{source}{place}".encode())
        WORD_NAMES[number] = source, place
        numbers.append(number)
    return numbers


def shown_word(value: Value) -> str:
    if value in WORD_NAMES:
        source, place = WORD_NAMES[value]
        return f"{source}{place}"
    return "?" if value is None else hex(value)


def shown_words(values: list[Value]) -> str:
    if len(values) > 1 and values[0] in WORD_NAMES:
        source, first = WORD_NAMES[values[0]]
        if values == words_of(source, first, len(values)):
            return f"{source}{first}-{first + len(values) - 1}"
    return ",".join(map(shown_word, values))


def regrouped(parts: list[Value], bits: int, count: int) -> list[Value]:
    """The same `bits` bits, cut into `count` parts. The lowest come first."""
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return parts if len(parts) == count else [None] * count
    old_width, new_width = bits // len(parts), bits // count
    whole = sum((part % 2**old_width) << (old_width * place) for place, part in enumerate(known))
    return [(whole >> (new_width * place)) % 2**new_width for place in range(count)]
