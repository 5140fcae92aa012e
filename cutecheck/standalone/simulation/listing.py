"""A kernel's PTX as steps, with its labels and the addresses of its symbols worked out."""

import re
from typing import NamedTuple

from cutecheck.standalone.ptx import OPERAND

DYNAMIC_SHARED_BYTES = 2048  # the PTX does not say


class NotFollowedError(Exception):
    """The PTX holds something that the simulation has no model of."""


class SimulatedFaultError(Exception):
    """The kernel did something that it never would if the DSL were right."""


class PtxStep(NamedTuple):
    guard: str  # a predicate, perhaps after `!`, or nothing
    opcode: str
    operands: list[str]


class PtxListing(NamedTuple):
    steps: list[PtxStep]
    labels: dict[str, int]
    symbols: dict[str, int]  # the address of each parameter's memory, and of each shared array
    shared_words: list[int]  # their addresses


def parameter_address(position: int) -> int:
    return position + 1 << 32


def with_distinct_labels(body: str) -> str:
    """Each block of inline assembly has a scope of its own, and they all use the same labels."""

    def renamed(block: re.Match[str]) -> str:
        text = block[0]
        for label in re.findall(r"(?m)^\s*(\w+):", text):
            text = re.sub(rf"\b{label}\b", f"{label}_{block.start()}", text)
        return text

    return re.sub(r"\{[^{}]*\}", renamed, body)


def read_listing(ptx: str) -> PtxListing:
    listing, text = PtxListing([], {}, {}, []), re.sub(r"//.*", "", ptx)
    for name, position in re.findall(r"\.param .*?(\w+_param_(\d+))", text[: text.index("{")]):
        listing.symbols[name] = parameter_address(int(position))
    arrays = re.findall(r"\.shared \.align \d+ \.b8 (\w+)\[(\d*)\]", text)
    for number, (name, size) in enumerate(arrays, 1):
        listing.symbols[name] = start = number << 16
        listing.shared_words.extend(range(start, start + int(size or DYNAMIC_SHARED_BYTES), 4))
    for statement in with_distinct_labels(text[text.index("{") + 1 :]).split(";"):
        rest = statement.lstrip("{} \t\n")
        while label := re.match(r"([\w$]+):(?!:)[\s{}]*", rest):
            listing.labels[label[1]] = len(listing.steps)
            rest = rest[label.end() :]
        if step := re.fullmatch(r"(?:@(\S+)\s+)?([a-z][\w.:]*)(.*)", rest, re.DOTALL):
            listing.steps.append(PtxStep(step[1] or "", step[2], re.findall(OPERAND, step[3])))
    return listing
