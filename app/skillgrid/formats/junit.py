"""Several JUnit files as one."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring


def joined_junit(files: Iterable[tuple[str, bytes | None]]) -> bytes:
    """Put each file's tests under its title. One that is None becomes a test with an error."""
    root = Element("testsuites")
    for title, content in files:
        place = title.encode("unicode_escape").decode()
        if content:
            suites = fromstring(content)
            root.extend(suites)
            for testcase in suites.iter("testcase"):
                testcase.set("classname", place)
        else:
            suite = SubElement(root, "testsuite", name=place, tests="1", errors="1")
            testcase = SubElement(suite, "testcase", classname=place, name="run")
            SubElement(testcase, "error", message="The run was not started, or has no report.")
    for name in ("tests", "failures", "errors", "skipped"):
        root.set(name, str(sum(int(suite.get(name, 0)) for suite in root)))
    return bytes(tostring(root, "utf-8", xml_declaration=True))
