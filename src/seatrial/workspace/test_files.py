"""Tells an app's tests from the code that they test, by the naming habits of the common test runners."""

import re

_TEST = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|specs?|testdata|e2e)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|conftest\.py|[^/]*[._-](test|spec)\.\w+|[^/]*Tests?\.(java|kt|cs|php|scala))$"
    r"|(^|/)(pytest\.ini|tox\.ini|\.rspec|\.mocharc\.\w+|(jest|vitest)\.config\.\w+|phpunit\.xml(\.dist)?)$"
)
_TEST_SETTINGS = re.compile(r"(^|/)(package\.json|pyproject\.toml|setup\.cfg|Makefile)$")


def is_test_file(name: str) -> bool:
    """`name` is a path with forward slashes, from the app's folder."""
    return bool(_TEST.search(name))


def may_configure_tests(name: str) -> bool:
    """Such a file has other jobs too, so it may be edited. The tests then run with the original."""
    return bool(_TEST_SETTINGS.search(name))
