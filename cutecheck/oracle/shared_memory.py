"""Where WGMMA and TMA keep a tile's elements in shared memory. A swizzle is named by its width in bytes."""

import numpy as np

SWIZZLES = (0, 32, 64, 128)


def swizzled(address: np.ndarray, width: int) -> np.ndarray:
    """Move byte addresses, counted from a 1,024-byte boundary. Doing it twice moves them back.

    >>> swizzled(np.array([0, 128, 144, 1024]), 128).tolist()
    [0, 144, 128, 1024]
    """
    return address ^ (address >> 7) % max(1, width // 16) << 4


def tile_offsets(rows: int, k: int, size: int, major: str, width: int) -> np.ndarray:
    """The byte offset of each [M or N, K] element before the swizzle, with the atoms packed along M or N."""
    row, depth = np.indices((rows, k))
    line = width or 16
    if major == "k":
        return row * line + depth * size % line + depth * size // line * rows * line
    return row * size % line + depth % 8 * line + row * size // line * 8 * line + depth // 8 * 8 * rows * size


def descriptor_steps(offsets: np.ndarray, size: int, major: str, width: int) -> tuple[int, int]:
    """A WGMMA descriptor's leading and stride byte offsets for these `tile_offsets`; 0 for one never used.

    >>> descriptor_steps(tile_offsets(64, 16, 2, "k", 0), 2, "k", 0)
    (1024, 128)
    """

    def step(row: int, depth: int) -> int:
        return int(offsets[row, depth] - offsets[0, 0]) if row < len(offsets) else 0

    if not width:
        return step(0, 16 // size), step(8, 0)
    return (0, step(8, 0)) if major == "k" else (step(width // size, 0), step(0, 8))


def to_image(values: np.ndarray, offsets: np.ndarray, width: int) -> np.ndarray:
    """Shared memory, in order of address, when it holds `values` at these byte offsets under a swizzle."""
    image = np.empty(values.size, values.dtype)
    image[swizzled(offsets, width) // values.itemsize] = values
    return image


def from_image(image: np.ndarray, offsets: np.ndarray, width: int) -> np.ndarray:
    return image[swizzled(offsets, width) // image.itemsize % image.size]
