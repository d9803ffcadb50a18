"""A flawed project gives nothing away."""

import re

import pytest
import yaml

from benchmarks.programs.cases import CASES
from benchmarks.programs.twins import TWINS
from seatrial.app.config import Config
from seatrial.core.documents import parse

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
TELLING = re.compile(r"\b(sound|twin|flaw\w*|bugs?|fix\w*|todo|benchmarks?|seatrial)\b", re.IGNORECASE)


@each_case
def test_a_flawed_project_names_no_case_cause_or_check(case):
    files = case.files(twin=False)
    words = {word for one in CASES for word in (one.name, one.cause, one.check)}
    text = re.sub("[_ ]", "-", "\n".join([*files, *files.values()]).lower())
    assert [word for word in words if word in text] == []
    assert TELLING.findall("\n".join(files.values())) == []


@each_case
def test_a_flawed_project_has_none_of_its_twins_text(case):
    flawed, twin = case.files(twin=False), case.files(twin=True)
    assert TWINS[case.name]
    for edit in TWINS[case.name]:
        assert edit.new in twin[edit.file]
        # An edit that only removes text has none of its own.
        assert edit.new in edit.old or not any(edit.new in text for text in flawed.values())


def test_an_image_reference_stands_for_one_source_since_the_cases_share_a_lab():
    sources = {}
    for files in (case.files(twin=twin) for case in CASES for twin in (False, True)):
        config = parse(Config, yaml.safe_load(files["seatrial.yaml"]), "seatrial.yaml")
        for reference, name in re.findall(r"image: ((shop/\w+):\w+)", "".join(files.values())):
            context = f"{config.builds[name].context}/"
            source = {file: text for file, text in files.items() if file.startswith(context)}
            assert sources.setdefault(reference, source) == source
    assert len(sources) > len(CASES)
