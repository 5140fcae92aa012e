"""What the benchmark multiplies, what it is compared with, and how a result is checked before it is timed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch

from cutecheck.bench.figures import WrongResultError
from cutecheck.bench.timing import Launcher
from kernels.gemm.tuned_gemm import TunedGemm

DTYPES = ("f16", "bf16", "e4m3")
SHAPES = (  # (M, N, K)
    (2048, 2048, 2048),
    (4096, 4096, 4096),
    (8192, 8192, 8192),
    (4096, 14336, 4096),
    (4096, 4096, 14336),
    (4000, 4000, 4000),
)

TORCH_TYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "e4m3": torch.float8_e4m3fn}
ROTATION_BYTES = 240 * 2**20  # four times the largest L2 of a Hopper GPU
MOST_INPUT_SETS = 16
REFERENCE_ROWS = 1024  # of the float64 reference at a time, to bound its memory


class Operands(NamedTuple):
    a: torch.Tensor  # (L, M, K)
    b: torch.Tensor  # (L, N, K)
    d: torch.Tensor  # (L, M, N)


@dataclass(frozen=True)
class Problem:
    dtype: str
    m: int
    n: int
    k: int
    batches: int = 1

    def __str__(self) -> str:
        return f"{self.dtype}-{self.m}x{self.n}x{self.k}"

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.m, self.n, self.k

    @property
    def output_dtype(self) -> str:
        return TunedGemm(self.dtype).output_dtype

    @property
    def flops(self) -> int:
        return 2 * self.batches * self.m * self.n * self.k

    def normal_operands(self, seed: int, device: str = "cuda") -> Operands:
        return self._operands(torch.randn, seed, device)

    def integer_operands(self, seed: int, device: str = "cuda") -> Operands:
        """Values from -2 to 2. Their sums stay far below 2**13, so even the fp8 accumulator is exact."""
        return self._operands(partial(torch.randint, -2, 3, dtype=torch.float32), seed, device)

    def input_sets(self, device: str = "cuda") -> list[Operands]:
        """Enough normal operands that none is still in L2 when its turn comes again."""
        first = self.normal_operands(0, device)
        count = math.ceil(ROTATION_BYTES / sum(tensor.nbytes for tensor in first))
        count = min(max(count, 2), MOST_INPUT_SETS)
        return [first, *(self.normal_operands(seed, device) for seed in range(1, count))]

    def _operands(self, draw: Callable[..., torch.Tensor], seed: int, device: str) -> Operands:
        generator = torch.Generator(device).manual_seed(seed)
        a, b = (
            draw((self.batches, rows, self.k), generator=generator, device=device).to(TORCH_TYPES[self.dtype])
            for rows in (self.m, self.n)
        )
        output_type = TORCH_TYPES[self.output_dtype]
        return Operands(a, b, torch.empty((self.batches, self.m, self.n), dtype=output_type, device=device))


def cublas_launcher(operands: Operands) -> Launcher:
    """The same product through cuBLAS, into the same output. It takes one batch."""
    (a,), (b,), (d,) = operands
    if a.dtype != TORCH_TYPES["e4m3"]:
        return partial(torch.matmul, a, b.T, out=d)
    one = torch.ones((), device=a.device)
    # Fast accumulation leaves the whole sum in the tensor cores, as our kernel does.
    return partial(torch._scaled_mm, a, b.T, one, one, out_dtype=d.dtype, use_fast_accum=True, out=d)


def check_exact(operands: Operands, launch: Launcher) -> None:
    """On integer operands, `launch` must write the exact product, rounded once to D's type."""
    _check(operands, launch, lambda got, exact: got == exact.to(got.dtype))


def check_close(operands: Operands, launch: Launcher) -> None:
    """On normal operands, `launch` must be as close as the accumulator and one rounding to D's type allow."""
    drift = accumulation_bound(operands.a.shape[-1], fp8=operands.a.dtype == TORCH_TYPES["e4m3"])
    rounding = torch.finfo(operands.d.dtype).eps / 2
    _check(
        operands, launch, lambda got, exact: (got - exact).abs() <= drift + rounding * (exact.abs() + drift)
    )


def accumulation_bound(k: int, fp8: bool) -> float:
    """How far WGMMA's sum of `k` products of standard normal values can be from the exact sum.

    Each instruction cuts its terms toward zero to `aligned` bits below the largest, and their sum to `kept`
    fraction bits. The cuts of the running sum may all fall one way, so they add up. The products have random
    signs, so their cuts add in quadrature. No running sum is taken to pass eight standard deviations.
    """
    products, aligned, kept = (32, 13, 13) if fp8 else (16, 25, 23)
    largest_sum = 8 * math.sqrt(k)
    return largest_sum * (math.ceil(k / products) * (2**-aligned + 2**-kept) + math.sqrt(k) * 2**-aligned)


def _check(
    operands: Operands, launch: Launcher, is_right: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
) -> None:
    operands.d.fill_(math.nan)  # an element that is never written fails every comparison
    launch()
    for batch, (a, b, d) in enumerate(zip(*operands, strict=True)):
        b_transposed = b.double().T
        for top in range(0, len(a), REFERENCE_ROWS):
            got = d[top : top + REFERENCE_ROWS]
            exact = a[top : top + REFERENCE_ROWS].double() @ b_transposed
            wrong = ~is_right(got, exact)
            if wrong.any():
                row, column = wrong.nonzero()[0].tolist()
                raise WrongResultError(
                    f"D[{batch}, {top + row}, {column}] is {got[row, column].item()}, and the exact product "
                    f"is {exact[row, column].item()}; {int(wrong.sum())} elements of rows {top} to "
                    f"{top + len(got) - 1} are wrong"
                )
