"""Lists the public surface of the Seatrial that Python imports, as facts about each of its parts.

At a release, `python -m tests.released.surface > tests/released/VERSION.yaml` keeps it.
"""

import ast
import dataclasses
import inspect
import tomllib
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import typer
import yaml

import seatrial
from seatrial import extend, pytest_plugin
from seatrial.agents.faults.catalogue import FAMILIES, KINDS
from seatrial.agents.guards.policy import Policy
from seatrial.agents.proxy.sidecar import FaultFile
from seatrial.app.config import AgentConfig, Config
from seatrial.cli.app import app
from seatrial.kube.faults.catalogue import CHECKS, CHOOSABLE

Surface = dict[str, list[str]]
Facts = Iterator[tuple[str, str]]

PACKAGE = Path(seatrial.__file__).parent
ROOT = PACKAGE.parents[1]
# The documented variables that Seatrial itself reads or sets. Its libraries read the others.
VARIABLES = (
    "ANTHROPIC_API_URL",
    "ANTHROPIC_BASE_URL",
    "KUBECONFIG",
    "OPENAI_API_BASE",
    "OPENAI_BASE_URL",
    "SEATRIAL_CACHE",
    "SEATRIAL_LAB_DIR",
    "SEATRIAL_LAB_PULL",
    "SEATRIAL_STATE",
    "SEATRIAL_THREAD",
    "SEATRIAL_WEBHOOK",
)


def choices_of(parameter: Any) -> list[str]:
    """A flag that checks its own value lists the choices in its help, as `--to a|b`."""
    if parameter.param_type_name == "option" and "|" in (parameter.metavar or ""):
        return parameter.metavar.split("|")
    return list(parameter.type_descriptor.choices or ())


def command_facts(command: Any, name: str) -> Facts:
    yield name, "is a command"
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for parameter in command.params:
        if parameter in arguments:
            spellings = [f"argument {arguments.index(parameter) + 1}"]
            takes = "any number of values" if parameter.nargs == -1 else "a value"
        else:
            spellings = [*parameter.opts, *parameter.secondary_opts]
            takes = "no value" if parameter.is_flag else "a value"
        for spelling in spellings:
            yield name, f"{spelling} takes {takes}"
            if parameter.multiple:
                yield name, f"{spelling} is repeatable"
            if parameter.envvar:
                yield name, f"{spelling} is also set by {parameter.envvar}"
            for choice in choices_of(parameter):
                yield name, f"{spelling} may be {choice}"
            if parameter.required:
                yield name, f"requires {spelling}"
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from command_facts(subcommand, f"{name} {word}")


def name_facts() -> Facts:
    for name in (*CHOOSABLE, *CHECKS):
        yield "--faults (Kubernetes)", f"may be {name}"
    for name in (*FAMILIES, *KINDS):
        yield "--faults (agents)", f"may be {name}"
    for folder in sorted((ROOT / "examples").glob("*/")):
        yield "--example", f"may be {folder.name}"


def function_facts(function: Callable[..., Any], name: str) -> Facts:
    yield name, "is callable"
    for position, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield name, "takes more arguments by position"
        elif typing.get_origin(parameter.annotation) is typing.Unpack:
            for key in typing.get_args(parameter.annotation)[0].__annotations__:
                yield name, f"takes {key} by keyword"
        elif parameter.kind is parameter.VAR_KEYWORD:
            yield name, "takes more arguments by keyword"
        else:
            if parameter.kind is not parameter.KEYWORD_ONLY:
                yield name, f"takes {parameter.name} at position {position}"
            if parameter.kind is not parameter.POSITIONAL_ONLY:
                yield name, f"takes {parameter.name} by keyword"
            if parameter.default is parameter.empty:
                yield name, f"requires {parameter.name}"


def class_facts(cls: type, name: str) -> Facts:
    """Users get instances of these classes and make none, so a new field needs no default."""
    if issubclass(cls, Exception):
        for base in cls.__mro__[1:-2]:
            yield name, f"is caught as {base.__name__}"
        return
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    for attribute in sorted({*fields, *inspect.get_annotations(cls), *dir(cls)}):
        if not attribute.startswith("_"):
            yield name, f"has {attribute}"
            if inspect.isfunction(method := getattr(cls, attribute, None)):
                yield from function_facts(method, f"{name}.{attribute}")


def library_facts() -> Facts:
    for module in (seatrial, extend):
        for name in module.__all__:
            yield f"import {module.__name__}", f"has {name}"
            value = getattr(module, name)
            if inspect.isclass(value):
                yield from class_facts(value, f"{module.__name__}.{name}")
            elif callable(value):
                yield from function_facts(value, f"{module.__name__}.{name}")


def plugin_facts() -> Facts:
    facts = []

    def add_option(*spellings: str, action: str = "store", **_: Any) -> None:
        takes = "no value" if action == "store_true" else "a value"
        facts.extend(f"{spelling} takes {takes}" for spelling in spellings)

    def add_setting(setting: str, line: str) -> None:
        facts.append(f"{setting} include {line.partition('(')[0]}")

    pytest_plugin.pytest_addoption(SimpleNamespace(getgroup=lambda _: SimpleNamespace(addoption=add_option)))
    pytest_plugin.pytest_configure(SimpleNamespace(addinivalue_line=add_setting))
    facts += [f"fixtures include {name}" for name in vars(pytest_plugin) if name.startswith("seatrial_")]
    yield from (("pytest", fact) for fact in facts)
    request = SimpleNamespace(path=ROOT)
    check = inspect.unwrap(pytest_plugin.seatrial_check)(request, None)
    yield from function_facts(check, "pytest seatrial_check")
    fault = inspect.unwrap(pytest_plugin.seatrial_fault)(request)
    yield from function_facts(fault, "pytest seatrial_fault")


def schema_facts(schema: dict[str, Any], definitions: dict[str, Any], file: str, path: str = "") -> Facts:
    """In a path, `*` stands for a name that the user chooses and `[]` for an item of a list."""
    part = f"{file} {path}".strip()
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        # Without its own definition, one that refers to itself comes to an end.
        yield from schema_facts(definitions[name], definitions | {name: {}}, file, path)
    for form in schema.get("oneOf", ()):
        yield from schema_facts(form, definitions, file, path)
    forms = [list(schema_facts(form, definitions, file, path)) for form in schema.get("anyOf", ())]
    objects = [facts for facts in forms if (part, "takes object") in facts]
    for where, fact in (one for facts in forms for one in facts):
        # What only one of several forms requires can be left out.
        if where != part or not fact.startswith("requires ") or all((part, fact) in one for one in objects):
            yield where, fact
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
        yield from ((part, f"may be {choice}") for choice in choices)
    elif "type" in schema:
        yield part, f"takes {schema['type']}"
    for key in schema.get("required", ()):
        yield part, f"requires {key}"
    for key, value in schema.get("properties", {}).items():
        yield part, f"has {key}"
        yield from schema_facts(value, definitions, file, f"{path}.{key}")
    for value in (schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()):
        if isinstance(value, dict):
            yield from schema_facts(value, definitions, file, f"{path}.*")
    if "items" in schema:
        yield from schema_facts(schema["items"], definitions, file, f"{path}[]")


def file_facts() -> Facts:
    for file, model in (
        ("seatrial.yaml (Kubernetes)", Config),
        ("seatrial.yaml (agents)", AgentConfig),
        ("faults.yaml", FaultFile),
        ("seatrial-guards.yaml", Policy),
    ):
        schema = model.model_json_schema()
        yield from schema_facts(schema, schema.get("$defs", {}), file)


def packaging_facts() -> Facts:
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    for name, settings in action["inputs"].items():
        yield "action.yml", f"has input {name}"
        if settings.get("required"):
            yield "action.yml", f"requires {name}"
    for name in action["outputs"]:
        yield "action.yml", f"has output {name}"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for table in ("scripts", "optional-dependencies", "entry-points"):
        for name in project[table]:
            yield "pyproject.toml", f"{table} include {name}"


def variable_facts() -> Facts:
    """This shows only that the code still names each variable. Other tests show what they do."""
    texts = (file.read_text() for file in PACKAGE.rglob("*.py"))
    constants = {
        node.value
        for text in texts
        if any(name in text for name in VARIABLES)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Constant)
    }
    yield from (("environment", f"has {name}") for name in VARIABLES if name in constants)


def collect(*sources: Facts) -> Surface:
    surface: Surface = {}
    for source in sources:
        for part, fact in source:
            if fact not in surface.setdefault(part, []):
                surface[part].append(fact)
    return surface


def present() -> Surface:
    commands = command_facts(typer.main.get_command(app), "seatrial")
    return collect(
        commands,
        name_facts(),
        library_facts(),
        plugin_facts(),
        packaging_facts(),
        variable_facts(),
        file_facts(),
    )


def breaking_changes(released: Surface, now: Surface) -> list[str]:
    """A released part may gain anything but a requirement, and may lose only a requirement."""
    changes = []
    for part, before in released.items():
        after = now.get(part, [])
        lost = [fact for fact in before if fact not in after and not fact.startswith("requires ")]
        demanded = [fact for fact in after if fact not in before and fact.startswith("requires ")]
        if "takes object" in after and "takes object" not in before:
            # The requirements are those of a new form.
            demanded = []
        changes += [f"{part}: no longer: {fact}" for fact in lost]
        changes += [f"{part}: now {fact}" for fact in demanded]
    return changes


if __name__ == "__main__":
    print(f"# The public surface of Seatrial {seatrial.__version__}. Never edit or regenerate this file.")
    print(yaml.safe_dump(present(), sort_keys=False), end="")
