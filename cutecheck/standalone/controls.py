"""What a script tries first. If even this fails, the script can't tell."""

import cutlass
import cutlass.cute as cute


@cute.kernel
def idle() -> None: ...


@cute.jit
def launch_idle() -> None:
    idle().launch(grid=(1, 1, 1), block=(32, 1, 1))


def card_and_target() -> tuple[tuple[int, int], str]:
    """The GPU's compute capability, (0, 0) if there is none, and the target with all that it can do."""
    import torch

    card = torch.cuda.get_device_capability() if torch.cuda.is_available() else (0, 0)
    if card in ((10, 1), (11, 0)):  # Thor, which CUDA 13 renamed
        is_cuda_13 = getattr(getattr(cutlass, "CUDA_VERSION", None), "major", 12) >= 13
        return (11, 0), "sm_110a" if is_cuda_13 else "sm_101a"
    return card, f"sm_{card[0]}{card[1]}" + ("a" if card >= (9, 0) else "")
