"""What a generated program starts with: its policy, parameters, variables, containers and helpers."""

from dataclasses import dataclass, field
from random import Random

from cutecheck.cases.language.generated.tree import Node
from cutecheck.check.presence import is_installed
from cutecheck.oracle.scalars.types import BOOLEAN, FLOATS, INT32, INTEGERS, Number, Type


@dataclass(frozen=True)
class Policy:
    """It skews a whole program toward one kind of construct."""

    favours: str  # kinds of statement and of expression, which become several times as likely
    nesting: int = 2  # of statements
    depth: int = 2  # of expressions
    types: tuple[Type, ...] = (*INTEGERS, *FLOATS)
    containers: float = 0.15  # the chance of each


POLICIES = {
    "branches": Policy("if if_else elif", nesting=3, depth=1),
    "loops": Policy("for for_between while", nesting=3, depth=1),
    "staging": Policy("const_if const_for tuple_for temporary", nesting=3, depth=1),
    "conditions": Policy("conditional logic chain noted"),
    "containers": Policy("swap rebuild", containers=0.7),
    "functions": Policy("helper lambda comprehension"),
    "integers": Policy("binary shift divide", nesting=1, depth=3, types=INTEGERS),
    "conversions": Policy("convert extreme", nesting=1, depth=3),
}
DEFINITIONS = {
    "larger": "@cute.jit\ndef larger(x, y):\n    if y > x:\n        x = y\n    return x",
    "rotated": "@cute.jit\ndef rotated(x, y, n):\n    for i in range(n & 3): x, y = y, x\n    return x",
    "second": "def second(x, y):\n    return y",
    "noted": "def noted(log, digit, x):\n    log[0] = log[0] * 7 + digit\n    return x",
    "State": "@dataclasses.dataclass\nclass State:\n    x: object\n    y: object",
    "Pair": "class Pair(typing.NamedTuple):\n    x: object\n    y: object",
}
# Each container's name, how two values make it, and how they are read back.
CONTAINERS = {
    "items": ("[<0>, <1>]", "items[0]", "items[-1]"),
    "table": ("{'x': <0>, 'y': <1>}", "table['x']", "table['y']"),
    "state": ("State(<0>, <1>)", "state.x", "state.y"),
    "nested": ("{'x': [<0>, (None, [<1>])]}", "nested['x'][0]", "nested['x'][1][1][0]"),
    "both": ("(<0>, <1>)", "both[0]", "both[1]"),
    "pair": ("Pair(<0>, <1>)", "pair.x", "pair.y"),
}
FROZEN = ("both", "pair")
NAMES = "a b c e f g h m p q r s u v X _x __y é 変数 start stop step offset value func args iv len id input"
ROWS = 6


@dataclass
class Scope:
    policy: Policy
    random: Random
    types: list[Type]
    parameters: dict[str, str] = field(default_factory=dict)
    declarations: dict[str, str] = field(default_factory=dict)
    containers: dict[str, list[Node]] = field(default_factory=dict)
    readable: list[Node] = field(default_factory=list)
    writable: list[Node] = field(default_factory=list)
    locals_made: int = 0

    def choose(self, weights: dict[str, float]) -> str:
        favoured = self.policy.favours.split()
        skewed = [weight * (4 if kind in favoured else 1) for kind, weight in weights.items()]
        return self.random.choices(list(weights), skewed)[0]

    def new_local(self, stem: str) -> str:
        self.locals_made += 1
        return f"{stem}{self.locals_made}"

    def add(self, text: str, dtype: str, is_writable: bool = True) -> Node:
        self.readable.append(node := Node("name", text, dtype=dtype))
        self.writable += [node] * is_writable
        return node


def new_scope(policy: Policy, random: Random) -> Scope:
    types = list(dict.fromkeys([INT32, BOOLEAN, *random.sample(policy.types, random.randint(1, 3))]))
    scope = Scope(policy, random, types)
    names = iter(random.sample(NAMES.split(), 12))
    for dtype in [INT32, *types, *types[2:]]:
        scope.parameters[name := next(names)] = dtype.name
        scope.add(name, dtype.name)
    for name, (template, *reads) in CONTAINERS.items():
        if random.random() < policy.containers and (name != "pair" or is_installed(">=4.5")):
            sources = random.choices(scope.readable[: len(scope.parameters)], k=2)
            scope.declarations[name] = f"{name} = {Node(name, template, tuple(sources)).source()}"
            pairs = zip(reads, sources, strict=True)
            scope.containers[name] = [scope.add(read, x.dtype, name not in FROZEN) for read, x in pairs]
    for name in ("cells", "log"):
        scope.declarations[name] = f"{name} = cute.make_rmem_tensor(4, Int32)\n{name}.fill(1)"
    return scope


def some_number(dtype: Type, random: Random) -> Number:
    """Mostly small, so that branches go both ways, and otherwise at an edge."""
    if dtype.is_float:
        edges = [dtype.largest, 1 + 2.0 ** (1 - dtype.precision), 2.0**dtype.precision, random.uniform(-9, 9)]
        return dtype.convert(random.randint(-12, 12) / 4 if random.random() < 0.8 else random.choice(edges))
    if dtype is BOOLEAN:
        return random.randint(0, 1)
    edges = [dtype.lowest, dtype.largest, dtype.largest // 2 + 1, random.getrandbits(dtype.width)]
    return dtype.convert(random.randint(-3, 9) if random.random() < 0.7 else random.choice(edges))
