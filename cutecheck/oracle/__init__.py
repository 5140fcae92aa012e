"""What the hardware manual says, in numpy. Nothing here imports the DSL, so nothing here shares its bugs.

The names below are public, and docs/api.md describes them. The modules behind them are not.
"""

from cutecheck.oracle.arithmetic import multiply_accumulate
from cutecheck.oracle.fragments import fragment_map, to_fragments
from cutecheck.oracle.instructions import instruction

__all__ = ["fragment_map", "instruction", "multiply_accumulate", "to_fragments"]
