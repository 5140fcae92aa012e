"""A DLPack tensor with any type, shape and strides, straight from the standard's structures."""

import ctypes
from typing import Any

DLPACK_CODES = {
    "Int": 0,
    "Uint": 1,
    "Float": 2,
    "BFloat": 4,
    "Boolean": 6,
    "Float8E4M3FN": 10,
    "Float8E5M2": 12,
}
DLPACK_CPU = 1
LENT: list[Any] = []  # nothing says when a consumer is done, so what it was lent stays


class DlManagedTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
    )


class DlpackView:
    """Strides of None mean compact rows. No memory need lie behind an element that is never read."""

    def __init__(self, address: int, dtype: str, shape: Any, strides: Any, byte_offset: int = 0) -> None:
        kind = dtype if dtype in DLPACK_CODES else dtype.rstrip("0123456789")
        bits = int(dtype.removeprefix(kind) or 8)
        extents, steps = (x if x is None else (ctypes.c_int64 * len(x))(*x) for x in (shape, strides))
        device, element = (DLPACK_CPU, 0), (DLPACK_CODES[kind], bits, 1)
        self.tensor = DlManagedTensor(address, *device, len(shape), *element, extents, steps, byte_offset)
        LENT.append(self.tensor)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CPU, 0

    def __dlpack__(self, **_: Any) -> Any:
        signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
        return signature(("PyCapsule_New", ctypes.pythonapi))(
            ctypes.addressof(self.tensor), b"dltensor", None
        )
