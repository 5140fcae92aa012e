"""What one use of the DSL leaves behind for the next."""

from cutlass.cutlass_dsl import CuTeDSL


def forget_refused_compile() -> None:
    """A compile that is refused before it is traced leaves its options set: refused_compile_keeps_options."""
    CuTeDSL._get_dsl().post_compilation_cleanup()
