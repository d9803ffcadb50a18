"""What was released keeps working: the present surface includes that of every release."""

from pathlib import Path
from typing import Annotated, Literal

import pytest
import typer
import yaml
from pydantic import create_model

from tests.released import surface


@pytest.mark.parametrize("release", sorted(Path(__file__).parent.glob("*.yaml")), ids=lambda file: file.stem)
def test_nothing_released_is_gone_or_newly_required(release):
    assert surface.breaking_changes(yaml.safe_load(release.read_text()), surface.present()) == []


def changes(before, after):
    return surface.breaking_changes(surface.collect(before), surface.collect(after))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda path=".", seed=0, more=1: None, []),
        (lambda path, *, start=0: None, ["f: no longer: takes seed by keyword"]),
        (lambda *, path, seed=0: None, ["f: no longer: takes path at position 1"]),
        (lambda path, *, seed: None, ["f: now requires seed"]),
        (lambda path, *, seed=0, more: None, ["f: now requires more"]),
    ],
)
def test_a_changed_function_is_noticed(function, expected):
    released = surface.function_facts(lambda path, *, seed=0: None, "f")
    assert changes(released, surface.function_facts(function, "f")) == expected


def command_with(kind, *spellings, default=None):
    app = typer.Typer()

    @app.command()
    def command(to: Annotated[kind, typer.Option(*spellings)] = default): ...

    return surface.command_facts(typer.main.get_command(app), "c")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (command_with(Literal["a", "b", "c"], "--to", "--into"), []),
        (command_with(Literal["a"], "--to"), ["c: no longer: --to may be b"]),
        (command_with(Literal["a", "b"], "--to", default=...), ["c: now requires --to"]),
        (
            command_with(bool, "--to"),
            [f"c: no longer: --to {fact}" for fact in ("takes a value", "may be a", "may be b")],
        ),
    ],
)
def test_a_changed_flag_is_noticed(command, expected):
    assert changes(command_with(Literal["a", "b"], "--to"), command) == expected


def file_with(**fields):
    model = create_model("File", services=(dict[str, create_model("Service", **fields)], {}))
    schema = model.model_json_schema()
    return surface.schema_facts(schema, schema["$defs"], "file")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"port": (int | str, 80), "login": (create_model("Login", user=str) | None, None)}, []),
        ({"port": (int | create_model("Named", name=str), 80)}, []),
        ({"port": (str, "")}, ["file .services.*.port: no longer: takes integer"]),
        ({"port": (int, 80), "host": str}, ["file .services.*: now requires host"]),
        (
            {"number": (int, 80)},
            ["file .services.*: no longer: has port", "file .services.*.port: no longer: takes integer"],
        ),
    ],
)
def test_a_changed_nested_key_is_noticed(fields, expected):
    assert changes(file_with(port=(int, 80)), file_with(**fields)) == expected
