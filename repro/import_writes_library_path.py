# /// cutecheck
# title = "the import writes a path of this machine into the environment"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3462"
# dsl = [">=4.6.0,<4.6.3", ">=4.7.0,<4.7.1"]
# cuda = ">=12"
# gpu = "none"
# symptom = "CUTE_DSL_LIBS is set after import cutlass"
# workaround = "unset CUTE_DSL_LIBS in a job that runs on another machine"
# no_tripwire = "every import does it, whatever the code"
# ///
"""A job that inherits the variable on another machine can't compile, since the path is missing there.

Control: the variable is not set before the import. Other releases leave it so.
"""

import os
import sys

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import cutlass.cute  # noqa: F401
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


def main() -> int:
    path = os.environ.get("CUTE_DSL_LIBS")
    print(f"{'BUG' if path else 'RIGHT'}: CUTE_DSL_LIBS is {path}; right is None")
    return 1 if path else 0


if __name__ == "__main__":
    sys.exit(main())
