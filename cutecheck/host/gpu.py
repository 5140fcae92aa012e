"""Which GPUs this process can use, learned from the driver without importing torch or making a context."""

import ctypes
import importlib.util
import runpy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from uuid import UUID

from cutecheck.base.errors import UnableError
from cutecheck.base.requirements import REQUIREMENTS, Capability

CAPABILITY_ATTRIBUTES = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR
NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE


@dataclass(frozen=True)
class Card:
    name: str
    capability: Capability
    uuid: str = ""

    @property
    def target(self) -> str:
        """What the DSL compiles for on this card."""
        major, minor = self.capability
        return f"sm_{major}{minor}{'a' if major >= 9 else ''}"

    def __str__(self) -> str:
        return "{} ({}.{})".format(self.name, *self.capability)


@dataclass(frozen=True)
class Machine:
    cards: tuple[Card, ...] = ()
    problem: str = ""  # why there are no cards

    @property
    def card(self) -> Card | None:
        """The one that kernels run on."""
        return self.cards[0] if self.cards else None

    def lacks(self, marker: str) -> str:
        """Why a test with this marker can't run here, or nothing if it can."""
        requirement = REQUIREMENTS.get(marker)
        needed = f"{marker} ({requirement})" if requirement else "a GPU"
        if not self.card:
            return f"needs {needed}; found no GPU: {self.problem}"
        if requirement and not requirement.admits(self.card.capability):
            return f"needs {needed}; found {self.card}"
        return ""

    def require(self) -> None:
        if not self.card:
            raise UnableError(f"--require-gpu, but there is no usable GPU: {self.problem}")
        if self.lacks("sm_80"):
            raise UnableError(f"--require-gpu, but {self.card} is too old: it takes {REQUIREMENTS['sm_80']}")


@cache
def machine() -> Machine:
    version, cuda = torch_build()
    torch_problem = "" if cuda else f"torch {version} is a CPU-only build" if version else "torch is missing"
    try:
        cards, driver_cuda = _ask_driver()
    except OSError as error:
        return Machine(problem=", and ".join(filter(None, (str(error), torch_problem))))
    if torch_problem:
        return Machine(problem=f"{torch_problem}, so it can't use the {cards[0].name}")
    if int(cuda.split(".")[0]) > driver_cuda:
        return Machine(problem=f"torch is built for CUDA {cuda}, and the driver stops at CUDA {driver_cuda}")
    return Machine(cards)


def torch_build() -> tuple[str, str]:
    """Torch's version and its CUDA's. Importing it would cost a worker with no GPU seconds."""
    spec = importlib.util.find_spec("torch")
    if not spec or not spec.origin:
        return "", ""
    facts = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    return facts["__version__"], facts["cuda"] or ""


def driver_and_free_memory(card: Card) -> tuple[str, int | None]:
    """The driver's version and the card's free bytes, as far as NVML tells: under MIG it may not."""
    import pynvml

    version = ""
    try:
        pynvml.nvmlInit()
        version = pynvml.nvmlSystemGetDriverVersion()
        return version, pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByUUID(card.uuid)).free
    except pynvml.NVMLError:
        return version, None


def _ask_driver() -> tuple[tuple[Card, ...], int]:
    """The visible cards, and the newest major version of CUDA that the driver runs."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise OSError("no NVIDIA driver is installed") from error

    def number(call: str, *arguments: int) -> int:
        answer = ctypes.c_int()
        getattr(driver, call)(ctypes.byref(answer), *arguments)
        return answer.value

    def card(index: int) -> Card:
        name, uuid = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
        driver.cuDeviceGetName(name, len(name), index)
        driver.cuDeviceGetUuid(uuid, index)
        major, minor = (number("cuDeviceGetAttribute", which, index) for which in CAPABILITY_ATTRIBUTES)
        return Card(name.value.decode(), (major, minor), f"GPU-{UUID(bytes=uuid.raw)}")

    status = driver.cuInit(0)
    if status not in (0, NO_DEVICE):
        raise OSError(f"the NVIDIA driver does not start (CUDA error {status})")
    if status or not number("cuDeviceGetCount"):
        raise OSError("the NVIDIA driver sees no card (check CUDA_VISIBLE_DEVICES)")
    return tuple(map(card, range(number("cuDeviceGetCount")))), number("cuDriverGetVersion") // 1000
