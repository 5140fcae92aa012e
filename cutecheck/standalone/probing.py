"""Run probes of tensor code, and hold what each left in its memory against what is right."""

import ctypes
import os
import random
import re
import struct
import tempfile
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_ptr

from cutecheck.standalone.libgcc import offer_libgcc
from cutecheck.standalone.tensors import TensorSpec, compile_kernel, launch_on_images
from kernels.tensors.probes import CLOSING, NOTHING, OPENING, PROBE_GUARD, Probes

SOURCE_BYTES = 8192  # and then as many Booleans
UNTOUCHED = 0xA5


def probe_source() -> bytes:
    """No float in it is a NaN, whose bits a move might change."""
    noise = random.Random(0).randbytes(SOURCE_BYTES)
    return bytes(byte & 0xBF for byte in noise) + bytes(byte & 1 for byte in noise)


def probe_images(probes: Probes) -> list[bytes]:
    numbers = probes.numbers()
    return [
        probe_source(),
        struct.pack(f"{len(numbers)}q", *numbers),
        bytes([UNTOUCHED]) * probes.starts()[-1],
    ]


def probe_specs(probes: Probes) -> tuple[TensorSpec, ...]:
    sizes = ("u8", 2 * SOURCE_BYTES), ("s64", len(probes.numbers())), ("u8", probes.starts()[-1])
    return tuple(TensorSpec(dtype, (size,), (1,)) for dtype, size in sizes)


def probe_rooms(probes: Probes, target: bytes) -> list[bytes]:
    return [target[start : start + x.room] for x, start in zip(probes.probes, probes.starts(), strict=False)]


def probed_on_host(probes: Probes) -> list[bytes]:
    """Each probe's target, with its guards."""
    images = probe_images(probes)
    buffers = [ctypes.create_string_buffer(len(image) + PROBE_GUARD) for image in images]
    starts = [ctypes.addressof(buffer) + -ctypes.addressof(buffer) % PROBE_GUARD for buffer in buffers]
    pointers = []
    for start, image, dtype in zip(
        starts, images, (cutlass.Uint8, cutlass.Int64, cutlass.Uint8), strict=True
    ):
        ctypes.memmove(start, image, len(image))
        pointers.append(make_ptr(dtype, start, assumed_align=16))
    offer_libgcc()
    cute.compile(probes.on_host, *pointers)(*pointers)
    return probe_rooms(probes, ctypes.string_at(starts[2], len(images[2])))


def compiled_probes(probes: Probes, target: str) -> tuple[Any, str]:
    with tempfile.TemporaryDirectory() as folder:
        return compile_kernel(probes, probe_specs(probes), target, folder)


def probed_on_gpu(probes: Probes, function: Any) -> list[bytes]:
    return probe_rooms(probes, launch_on_images(function, probe_specs(probes), probe_images(probes), 0)[2])


def printed_by(run: Any, *arguments: Any) -> list[bytes]:
    """What native code prints meanwhile."""
    with tempfile.TemporaryFile() as log, os.fdopen(os.dup(1), "wb") as usual:
        os.dup2(log.fileno(), 1)
        try:
            run(*arguments)
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(usual.fileno(), 1)
        log.seek(0)
        return [log.read()]


def returned_words(words: list[Any]) -> str:
    """What a probe returned, with a blank between two numbers and no commas."""
    marks = {OPENING: "(", CLOSING: ")", NOTHING: "None"}
    return " ".join(marks.get(word, str(word)) for word in words).replace("( ", "(").replace(" )", ")")


def probe_fault(room: bytes, right: str | bytes | list[int] | None, bits: int = 8) -> str:
    """What is wrong, or nothing. `right` is what the probe must return, print, or leave in memory."""
    if isinstance(right, list):
        printed = [int(number) for number in re.findall(rb"\b(1\d{3})(?:\.0*)?\b", room)]
        return "" if printed == right else f"it printed {room[:300]!r}; right is the values {right}"
    if not isinstance(right, bytes):
        (blank_word,) = struct.unpack("q", bytes([UNTOUCHED]) * 8)
        text = returned_words([word for (word,) in struct.iter_unpack("q", room) if word != blank_word])
        return "" if text == right else f"got {text}; right is {right or 'a refusal'}"
    end = PROBE_GUARD + len(right)
    if strays := [at for at, byte in enumerate(room) if byte != UNTOUCHED and not PROBE_GUARD <= at < end]:
        return f"{len(strays)} bytes were written out of bounds, from byte {strays[0] - PROBE_GUARD}"
    blank = bytes([UNTOUCHED]) * len(right)
    got, wanted, before = (split_elements(data, bits) for data in (room[PROBE_GUARD:end], right, blank))
    if not (wrong := [at for at in range(len(wanted)) if got[at] != wanted[at]]):
        return ""
    at = wrong[0]
    first = "was not written" if got[at] == before[at] else f"is {got[at]:#x}"
    must = "to leave it" if wanted[at] == before[at] else f"{wanted[at]:#x}"
    return f"{len(wrong)} of {len(wanted)} elements are wrong: element {at} {first}; right is {must}"


def split_elements(data: bytes, bits: int) -> list[int]:
    whole = int.from_bytes(data, "little")
    return [whole >> start & 2**bits - 1 for start in range(0, 8 * len(data), bits)]
