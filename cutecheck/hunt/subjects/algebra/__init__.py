"""The layout algebra, on static numbers and on run-time ones."""

from cutecheck.hunt.method import Method
from cutecheck.hunt.subjects.algebra.any_composition import draw_any, more_facts
from cutecheck.hunt.subjects.algebra.describe import facts, traits
from cutecheck.hunt.subjects.algebra.draw import OPERATIONS, draw_run_time, draw_static

STATIC = Method(OPERATIONS, draw_static, traits=traits, facts=facts, shows_case=True)
RUN_TIME = Method(OPERATIONS, draw_run_time, traits=traits, facts=facts, shows_case=True)
ANY_COMPOSITION = Method(("composition",), draw_any, traits=traits, facts=more_facts)
