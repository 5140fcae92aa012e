"""`junit.xml`, in the shape that pytest gives it, so that CI systems read it as they read pytest's."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from cutecheck.results.record import Results, TestResult
from cutecheck.results.verdict import judge
from cutecheck.results.words import printable


def as_junit(results: Results) -> str:
    cases = [*_errors(results), *(_test_case(test, results) for test in results.tests)]
    suite = _element(
        "testsuite",
        name="cutecheck",
        errors=str(sum(case.find("error") is not None for case in cases)),
        failures=str(sum(case.find("failure") is not None for case in cases)),
        skipped=str(sum(case.find("skipped") is not None for case in cases)),
        tests=str(len(cases)),
        time=f"{results.seconds:.3f}",
        timestamp=results.started,
    )
    used = results.environment
    _add_properties(suite, dsl=used.dsl, cuda=used.cuda, target=used.target, gpus=", ".join(used.gpus))
    suite.extend(cases)
    root = Element("testsuites", name="cutecheck")
    root.append(suite)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _test_case(test: TestResult, results: Results) -> Element:
    case = _case(test.id, test.seconds)
    _add_properties(case, depth="" if test.depth == "other" else test.depth)
    if test.outcome == "failed":
        text = "\n\n".join(filter(None, (test.message, test.rerun and f"To run it again: {test.rerun}")))
        case.append(_element("failure", text, message=test.reason))
    elif test.outcome == "known_bug":
        bug = results.known_bugs.get(test.known_bug)
        case.append(
            _element("skipped", bug.upstream if bug else "", type="pytest.xfail", message=test.reason)
        )
    elif test.outcome == "not_run":
        case.append(_element("skipped", test.reason, type="pytest.skip", message=test.reason))
    return case


def _errors(results: Results) -> list[Element]:
    """Whatever kept tests from reporting. Without these, a run that was cut short would look clean."""
    errors = [_error(error.where, error.reason, error.message) for error in results.errors]
    # After -x or a signal, an error for each test that was not reached would bury the failure.
    unreached, lost = (results.missing, []) if results.stopped else ([], results.missing)
    errors += [_error(test_id, "collected, but never reported") for test_id in lost]
    if not results.complete:
        why = f"the run is incomplete: {results.incomplete_reason}"
        errors.append(_error("cutecheck::run", why, "\n".join(f"not reached: {name}" for name in unreached)))
    elif not errors and (gap := judge(results).gap):
        errors.append(_error("cutecheck::run", gap))
    return errors


def _error(test_id: str, reason: str, message: str = "") -> Element:
    case = _case(test_id, 0.0)
    case.append(_element("error", message, message=reason))
    return case


def _case(test_id: str, seconds: float) -> Element:
    address, bracket, parameters = test_id.partition("[")
    path, *inner = address.split("::")
    *owners, name = path.removesuffix(".py").replace("/", "."), *inner
    name += bracket + parameters
    return _element("testcase", classname=".".join(owners), name=name, time=f"{seconds:.3f}")


def _add_properties(parent: Element, **facts: str) -> None:
    if known := [_element("property", name=name, value=value) for name, value in facts.items() if value]:
        ElementTree.SubElement(parent, "properties").extend(known)


def _element(tag: str, text: str = "", **attributes: str) -> Element:
    element = Element(tag, {name: printable(value) for name, value in attributes.items()})
    element.text = printable(text)
    return element
