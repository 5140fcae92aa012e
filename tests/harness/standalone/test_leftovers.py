import cutlass.cute as cute
import pytest
from cutlass.cutlass_dsl import CuTeDSL

from cutecheck.standalone.layouts import tracing_for
from cutecheck.standalone.questions import run_nothing


def test_a_refused_compile_does_not_change_the_target_of_a_later_check():
    with pytest.raises(Exception, match="argument"):
        cute.compile(run_nothing, "one too many", options="--gpu-arch sm_86")
    with tracing_for("sm_90a"):
        assert CuTeDSL._get_dsl().get_arch_enum().name == "sm_90a"
