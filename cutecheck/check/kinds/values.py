"""Every value that a kernel leaves equals the reference, and nothing else in its memory changes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from cutecheck.base.errors import UnableError
from cutecheck.base.targets import REQUIREMENTS, Capability
from cutecheck.check.build import signature
from cutecheck.check.case import Trial
from cutecheck.check.claim import Check, Evidence
from cutecheck.check.memory import GUARD_BYTES
from cutecheck.check.packing import Packed, image_sizes, pack, pack_what_fits
from cutecheck.check.script import COMPILE_CONTROL, COMPILE_KERNEL, Script, api_control, operands_source
from cutecheck.check.trials import check_trials
from cutecheck.check.workbench import Workbench
from cutecheck.host.gpu import machine
from cutecheck.oracle.formats import FORMATS
from cutecheck.standalone.as_ptx import loaded_as_ptx
from cutecheck.standalone.controls import card_and_target, launch_idle
from cutecheck.standalone.stored import memory_fault, stored_trials
from cutecheck.standalone.tensors import compile_kernel, launch_on_images

HOPPER, ANY_CARD = (9, 0), (0, 0)


@dataclass(frozen=True)
class ValuesCheck(Check):
    depth = "run"

    trials: Callable[[Capability], Iterable[Trial]]  # as a card of that capability must compute them

    def attempt(self, workbench: Workbench) -> Evidence:
        case, guard = self.case, workbench.guard
        launch = partial(launch_on_images, workbench.build(case).function, signature(case), guard=guard)
        compared, notes = 0, set()
        for trial in self.trials(_card()):
            compared += check_trials(case.operands(), [trial], launch, guard)
            notes.add(trial.note)
        return Evidence(compared, sorted(filter(None, notes)))

    def packed(self, data: str | None) -> Packed:
        """The trial of that name as it is, or as many as fit."""
        trials = list(self.trials(_card()))
        if data is not None:
            names = ", ".join(trial.name for trial in trials)
            if not (trials := [trial for trial in trials if trial.name == data]):
                raise UnableError(f"{self.case.id} has no data named {data!r}: it has {names}")
        packed = pack_what_fits(self.case, trials) or self.when_too_large(trials[0], data)
        if all(trial.only_on for trial in packed.trials):
            names_held = [trial.name for trial in packed.trials]
            for_others = [trial for trial in self.trials(ANY_CARD) if trial.name in names_held]
            return pack(self.case, [*packed.trials, *for_others], packed.remark)
        return packed

    def when_too_large(self, first: Trial, data: str | None) -> Packed:
        """A kind that can make do with less says how."""
        return pack(self.case, [first])

    def script(self, data: str | None) -> Script:
        case, packed = self.case, self.packed(data)
        types = ", ".join(f"torch.{FORMATS[x.dtype].storage.name}" for x in case.operands())
        script = Script(
            title=f"{case.id} gives wrong values",
            remarks=[
                "DATA is each operand's memory and guard bands, before the launch and as they must be after.",
                "Control: an empty kernel launches.",
                *filter(None, [packed.remark]),
            ],
            kernel=case.kernel,
            helpers=[
                compile_kernel,
                launch_idle,
                card_and_target,
                stored_trials,
                memory_fault,
                *packed.helpers,
            ],
            constants=[
                "CARD, TARGET = card_and_target()",
                operands_source(case),
                f"TYPES = [{types}]",
                f"GUARD_BYTES = {GUARD_BYTES}",
                *_contents_source(packed.trials),
                f'DATA = "{packed.blob}"',
            ],
            control=[
                *gpu_control(case.needs),
                *api_control(case),
                f"trials = stored_trials(DATA, CONTENTS, {image_sizes(case)}, TYPES, CARD)",
                *packed.lines,
            ],
            subject=[
                f"function = {launchable(COMPILE_KERNEL)}",
                "fault = memory_fault(function, OPERANDS, TYPES, trials, GUARD_BYTES)",
            ],
            gpu=case.needs,
        )
        return standing_in(script)


def launchable(compiling: str) -> str:
    """A script's expression for the function to call, from one for the code and its PTX."""
    return f"loaded_as_ptx(*{compiling})" if machine().earlier_target else f"{compiling}[0]"


def standing_in(script: Script) -> Script:
    """Where the test ran an earlier card's code, so does the script, after a control with the card's own."""
    if not (target := machine().earlier_target):
        return script
    subject = [f"TARGET = {target!r}", *script.subject]
    return replace(script, helpers=[*script.helpers, loaded_as_ptx], subject=subject)


def gpu_control(needs: str) -> list[str]:
    """A script's lines that launch an empty kernel on a fitting card. They need CARD and TARGET."""
    needed = REQUIREMENTS[needs]
    too_old = f"CARD < {needed.capability}"
    unfit = {
        "": too_old,
        "f": f"{too_old} or CARD[0] != {needed.capability[0]}",
        "a": f"CARD != {needed.capability}",
    }
    return [
        f"if {unfit[needed.suffix]} or not torch.ones(1).cuda().item():",
        f'    sys.exit(report("CANNOT TELL: it needs a GPU of {needed}"))',
        f"{COMPILE_CONTROL}[0]()",
    ]


def _card() -> Capability:
    card = machine().card
    return card.capability if card else HOPPER


def _contents_source(trials: Sequence[Trial]) -> list[str]:
    return [
        "CONTENTS = [  # each trial's name, the one kind of card that it is for, and whether it has bounds",
        *(f"    ({trial.name!r}, {trial.only_on}, {bool(trial.bounds)})," for trial in trials),
        "]",
    ]
