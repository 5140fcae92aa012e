"""Over random histories of outcomes, deaths and damaged files, exit 0 is always earned by this very run."""

import contextlib
import io
import random
from dataclasses import dataclass, field, replace

from support.sample_results import case, run

from cutecheck.base.errors import UnableError
from cutecheck.results.record import FILE_NAME, JOURNAL_NAME, OUTCOMES, Environment, Results, Selection
from cutecheck.results.verdict import Asked, judge
from cutecheck.run import aftermath, outputs

HISTORIES = 1500
STATUSES = (1, 2, 3, 4, 5, -9, -11, -14, -15)


@dataclass
class History:
    reported: list[str] = field(default_factory=list)
    ran_to_the_end: bool = False
    status: int = 0


def live(chance, folder, asked):
    """A pytest that may die at any step, in a folder that holds another run's pass."""
    history = History(status=chance.choice(STATUSES) if chance.random() < 0.2 else 0)
    outputs.write_final(run(case("yesterday"), run_id="another"), folder)
    if chance.random() < 0.1:
        return history
    tests = [case(str(n), chance.choices(OUTCOMES, (4, 1, 2, 2))[0]) for n in range(chance.randrange(4))]
    results = replace(Results.blank(Selection(), asked.run_id), missing=[test.id for test in tests])
    results.environment.dsl = "4.8.1" if chance.random() < 0.1 else asked.dsl
    journal = outputs.Journal(folder, results)
    for test in tests:
        if chance.random() < 0.08:
            return history
        journal.add(test)
        history.reported.append(test.outcome)
    if chance.random() < 0.9:
        outputs.write_final(replace(results, complete=True, tests=tests, missing=[]), folder)
        history.ran_to_the_end = results.environment.dsl == asked.dsl
    return history


def damage(chance, folder):
    path = folder / chance.choice((FILE_NAME, JOURNAL_NAME))
    if not path.exists():
        return
    path.write_bytes(path.read_bytes()[: chance.randrange(path.stat().st_size - 1)])
    if chance.random() < 0.3:
        path.unlink()
    elif chance.random() < 0.3:
        run(case("a stranger's"), run_id="another").save(folder)


def conclude(folder, asked, status):
    ended = aftermath.Aftermath(folder, status, "", "", 300)
    with contextlib.suppress(UnableError), contextlib.redirect_stdout(io.StringIO()):
        return ended.results(asked, Results.blank(Selection(), asked.run_id), [])
    return None


def test_exit_0_takes_a_test_that_passed_in_this_run(tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "write_outputs", Results.save)  # the pages would take most of the time
    monkeypatch.setattr(aftermath, "describe_in_a_child", Environment)
    codes = set()
    for seed in range(HISTORIES):
        chance, asked = random.Random(seed), Asked(dsl="4.9.0")
        history = live(chance, tmp_path, asked)
        if damaged := chance.random() < 0.2:
            damage(chance, tmp_path)
        results = conclude(tmp_path, asked, history.status)
        codes.add(code := judge(results).exit_code if results else 2)
        all_well = "passed" in history.reported and "failed" not in history.reported
        earned = all_well and history.ran_to_the_end and history.status == 0
        assert earned if code == 0 else damaged or not earned, (seed, history)
        if history.reported and not damaged:
            kept = [test.outcome for test in results.tests if test.depth != "other"]
            assert kept == history.reported and (code == 1 or "failed" not in kept), (seed, history)
    assert codes == {0, 1, 2}
