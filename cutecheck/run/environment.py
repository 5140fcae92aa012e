"""What this process runs on. As a program, it prints that as JSON."""

import json
import platform
import sys
from dataclasses import replace

from cutecheck.host.driver import driver_and_free_memory
from cutecheck.host.gpu import machine, torch_build
from cutecheck.host.isolate import run_isolated
from cutecheck.host.release import release
from cutecheck.host.tuning import collect_garbage_seldom
from cutecheck.results.decoding import from_json
from cutecheck.results.record import Environment


def describe_machine() -> Environment:
    """All but the DSL, which it does not import."""
    found = machine()
    return Environment(
        gpus=[str(card) for card in found.cards],
        no_gpu=found.problem,
        driver=driver_and_free_memory(found.card)[0] if found.card else "",
        torch=torch_build()[0],
        python=platform.python_version(),
        target=found.stands_in_for,
    )


def describe_dsl() -> Environment:
    """The DSL alone, without starting the driver."""
    found = release()
    return Environment(found.version, found.cuda, str(found.path))


def with_dsl(host: Environment, of: Environment) -> Environment:
    return replace(host, dsl=of.dsl, cuda=of.cuda, dsl_path=of.dsl_path)


def with_machine(known: Environment, found: Environment) -> Environment:
    """A run may span several. The first that has a GPU describes it, and the others add their cards."""
    if not known.python or (found.gpus and not known.gpus):
        return with_dsl(found, known)
    return replace(known, gpus=[*known.gpus, *(card for card in found.gpus if card not in known.gpus)])


def describe() -> Environment:
    return with_dsl(describe_machine(), describe_dsl())


def describe_in_a_child() -> Environment:
    """For a run whose tests never imported the DSL. The import may be what broke."""
    ending = run_isolated([sys.executable, "-m", "cutecheck.run.environment"], timeout=60)
    answers = [line for line in ending.stdout.splitlines() if line.startswith('{"dsl"')]
    return from_json(Environment, json.loads(answers[-1])) if answers else describe_machine()


if __name__ == "__main__":
    collect_garbage_seldom()
    print(json.dumps(vars(describe())))
