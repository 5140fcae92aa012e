"""What NVIDIA's driver says of the visible cards. Nothing here makes a context."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from cutecheck.base.targets import Capability, card_target


class NoDriverError(Exception):
    """Its message says why no card can be used."""


@dataclass(frozen=True)
class Card:
    name: str
    capability: Capability
    uuid: str = ""
    total_bytes: int | None = None  # of a MIG slice, its own
    is_exclusive: bool = False  # one process at a time may use it

    @property
    def target(self) -> str:
        return card_target(self.capability).name

    def __str__(self) -> str:
        return "{} ({}.{})".format(self.name, *self.capability)


def ask_driver() -> tuple[tuple[Card, ...], tuple[int, int]]:
    """The cards, and the newest version of CUDA that the driver runs."""
    from cuda.bindings import driver

    try:
        (status,) = driver.cuInit(0)
    except RuntimeError as error:
        raise NoDriverError("no NVIDIA driver is installed") from error
    if status not in (driver.CUresult.CUDA_SUCCESS, driver.CUresult.CUDA_ERROR_NO_DEVICE):
        raise NoDriverError(f"the NVIDIA driver does not start (CUDA error {int(status)})")
    count = 0 if int(status) else _answer(driver.cuDeviceGetCount())
    if not count:
        raise NoDriverError("the NVIDIA driver sees no card (check CUDA_VISIBLE_DEVICES)")
    version = _answer(driver.cuDriverGetVersion())
    return tuple(_card(driver, index) for index in range(count)), (version // 1000, version % 1000 // 10)


def driver_and_free_memory(card: Card) -> tuple[str, int | None]:
    """The driver's version, and the card's free bytes. NVML may know only the whole card of a MIG slice."""
    import pynvml

    version, sizes = "", [card.total_bytes]
    try:
        pynvml.nvmlInit()
        version = pynvml.nvmlSystemGetDriverVersion()
        sizes.append(pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByUUID(card.uuid)).free)
    except pynvml.NVMLError:
        pass
    return version, min((size for size in sizes if size is not None), default=None)


def _card(driver: Any, index: int) -> Card:
    device = _answer(driver.cuDeviceGet(index))

    def attribute(name: str) -> int:
        which = getattr(driver.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return int(_answer(driver.cuDeviceGetAttribute(which, device)))

    return Card(
        name=_answer(driver.cuDeviceGetName(256, device)).partition(b"\0")[0].decode(),
        capability=(attribute("COMPUTE_CAPABILITY_MAJOR"), attribute("COMPUTE_CAPABILITY_MINOR")),
        uuid=f"GPU-{UUID(bytes=bytes(_answer(driver.cuDeviceGetUuid(device)).bytes))}",
        total_bytes=_answer(driver.cuDeviceTotalMem(device)),
        is_exclusive=attribute("COMPUTE_MODE") == int(driver.CUcomputemode.CU_COMPUTEMODE_EXCLUSIVE_PROCESS),
    )


def _answer(returned: tuple[Any, Any]) -> Any:
    status, value = returned
    if int(status):
        raise NoDriverError(f"the NVIDIA driver does not answer (CUDA error {int(status)})")
    return value
