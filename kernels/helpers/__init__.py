"""Uses of the helpers in `cutlass.utils`: tile schedulers, and the layouts and atoms that they choose."""
