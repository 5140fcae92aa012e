"""Describe this machine's GPUs. Exit 2 if it can't run tests with the given marker, by default sm_80."""

import shutil
import sys

from cutecheck.base.errors import EXIT_UNABLE
from cutecheck.host.driver import driver_and_free_memory
from cutecheck.host.gpu import machine, torch_build


def main(marker: str = "sm_80") -> None:
    if why := machine().lacks(marker):
        print(f"cutecheck: this machine can't be the GPU runner: the suite {why}", file=sys.stderr)
        sys.exit(EXIT_UNABLE)
    for card in machine().cards:
        driver, free = driver_and_free_memory(card)
        print(f"{card}, driver {driver or 'unknown'}, {'unknown' if free is None else free >> 20} MiB free")
    print("torch {}, built for CUDA {}".format(*torch_build()))
    print(f"compute-sanitizer: {shutil.which('compute-sanitizer') or 'not on PATH'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
