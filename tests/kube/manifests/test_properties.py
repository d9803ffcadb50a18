"""Generated manifests in many styles, under generated edits."""

import copy
import json
import re
from pathlib import Path

import yaml
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from seatrial.kube.manifests.edit import rewrite
from seatrial.kube.manifests.read import parse_tree

QUICK = settings(derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
HEAD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}
TEXTS = [
    "web",
    "",
    "on",
    "0744",
    "1:30",
    "a: b",
    "a #b",
    "it's",
    "é😀",
    "- x",
    "a,b",
    "*",
    "a\nb\n",
    " a\n\n",
    "a\n \n",
]

keys = st.sampled_from(["a", "b", "c", "name", "app.io/x", "80"])
scalars = st.sampled_from([None, True, 0, 1, 2.5, *TEXTS])
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
mappings = st.dictionaries(keys, values, min_size=1, max_size=4)


@st.composite
def yaml_texts(draw, body):
    indented_lists, block = draw(st.booleans()), draw(st.sampled_from([None, "|", ">"]))

    class Dumper(yaml.SafeDumper):
        def increase_indent(self, flow=False, indentless=False):
            super().increase_indent(flow, indentless and not indented_lists)

        def represent_scalar(self, tag, value, style=None):
            return super().represent_scalar(tag, value, block if "\n" in value else style)

    text = yaml.dump(
        body,
        Dumper=Dumper,
        sort_keys=False,
        allow_unicode=True,
        indent=draw(st.sampled_from([2, 3, 4])),
        width=draw(st.sampled_from([20, 200])),
        default_flow_style=draw(st.sampled_from([False, False, None, True])),
    )
    assume(reads_as(text, body))  # PyYAML can garble a quoted string that it folds at a narrow width
    lines = text.splitlines()
    for index in draw(st.sets(st.integers(0, len(lines) - 1), max_size=4)):
        trial = [
            *lines[:index],
            lines[index] + draw(st.sampled_from([" # note", "\n# note", "\n"])),
            *lines[index + 1 :],
        ]
        if reads_as("\n".join(trial) + "\n", body):
            lines = trial
    text = "\n".join(lines)
    return text if draw(st.booleans()) and reads_as(text, body) else text + "\n"


def reads_as(text, body):
    try:
        return yaml.safe_load(text) == body
    except yaml.YAMLError:
        return False


@st.composite
def trees(draw):
    spec = draw(mappings)
    if draw(st.booleans()):
        shared = draw(mappings)  # dumped as an anchor and its aliases
        spec = {"first": shared, **spec, "again": [shared, {"k": shared}]}
    body = HEAD | {"spec": spec}
    as_json = st.sampled_from([None, 2, "\t"]).map(lambda indent: json.dumps(body, indent=indent))
    text = draw(yaml_texts(body) if draw(st.integers(0, 4)) else as_json)
    text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    tree = parse_tree(
        Path("app"), {"a.yaml": text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))}
    )
    assert tree.manifests[0].body == body
    return tree


def collections(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from collections(item)


def change(draw, spec, actions):
    target = draw(st.sampled_from(list(collections(spec))))
    action = draw(st.sampled_from(actions)) if target else "add"
    entries = list(target.items() if isinstance(target, dict) else enumerate(target))
    if action == "add":
        entries.insert(draw(st.integers(0, len(entries))), (f"new{len(entries)}", draw(values)))
    else:
        at = draw(st.integers(0, len(entries) - 1))
        entries[at : at + 1] = [(entries[at][0], draw(values))] if action == "set" else []
    target.clear()
    if isinstance(target, dict):
        target.update(entries)
    else:
        target.extend(value for _, value in entries)


def edited(draw, tree):
    (manifest,) = tree.manifests
    body = copy.deepcopy(manifest.body)
    for _ in range(draw(st.integers(1, 4))):
        change(draw, body["spec"], ["add", "set", "remove"])
    if draw(st.booleans()):
        body |= {"kind": "Deployment", "spec": {"replicas": 2, "template": {"spec": body["spec"]}}}
    added = [HEAD | {"kind": "Service", "spec": draw(values)}] if draw(st.booleans()) else []
    return rewrite(tree, [(manifest, body)], [(manifest, new) for new in added]), [body, *added]


def text_of(data):
    return data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig")


def canonical(bodies):
    return sorted(json.dumps(body, sort_keys=True) for body in bodies)


@settings(QUICK, max_examples=300)
@given(trees(), st.data())
def test_another_parser_reads_what_was_intended(tree, data):
    after, bodies = edited(data.draw, tree)
    read = []
    for text in map(text_of, after.files.values()):
        read += [json.loads(text)] if re.match(r'\{\s*"', text) else yaml.safe_load_all(text)
    assert canonical(read) == canonical(bodies)


@settings(QUICK, max_examples=150)
@given(trees(), st.data())
def test_a_new_key_only_adds_text(tree, data):
    (manifest,) = tree.manifests
    entries = list(manifest.body["spec"].items())
    entries.insert(data.draw(st.integers(0, len(entries))), ("new", data.draw(values)))
    after = rewrite(tree, [(manifest, manifest.body | {"spec": dict(entries)})])
    old, new = tree.files["a.yaml"], after.files["a.yaml"]
    remaining = iter(text_of(new))
    assert all(character in remaining for character in text_of(old))
    assert new[:3] == old[:3]
    assert "\r" not in text_of(old) or not re.search("(?<!\r)\n", text_of(new))


@st.composite
def crowded_files(draw):
    """The text around and of one object, among documents that hold nothing, a List and merge keys."""

    def pod(name):
        return HEAD | {"metadata": {"name": name}, "spec": draw(mappings)}

    def others(name):
        nothing = st.sampled_from(["", "# only a comment\n", "\n"])
        texts = [draw(nothing | yaml_texts(pod(f"{name}{n}"))) for n in range(draw(st.integers(0, 2)))]
        return [text.removesuffix("\n") + "\n" if text else "" for text in texts]

    body, form = pod("a"), draw(st.sampled_from(["plain", "List", "PodList", "merged"]))
    if form == "merged":
        flow = yaml.safe_dump(draw(mappings), default_flow_style=True, width=10_000).strip()
        assume("\n" not in flow)
        merge = draw(st.sampled_from(["*base", "[*base]", "[*base, {z: 1}]"]))
        users = f"  one:\n    <<: {merge}\n    own: 1\n  two: {{<<: *base}}\n  three: *base\n"
        text = yaml.safe_dump(HEAD) + f"spec:\n  base: &base {flow}\n{users}"
    else:
        listed = {"apiVersion": "v1", "kind": form, "items": draw(st.permutations([body, pod("b")]))}
        text = draw(yaml_texts(body if form == "plain" else listed))
    before = "".join(f"{other}---\n" for other in others("before"))
    after = "".join(f"---\n{other}" for other in others("after"))
    return before, text.removesuffix("\n") + "\n" if after else text, after


def objects_in(text):
    documents = filter(None, yaml.safe_load_all(text))
    return json.loads(
        json.dumps([item for document in documents for item in document.get("items", [document])])
    )


@settings(QUICK, max_examples=200)
@given(crowded_files(), st.sampled_from(["\n", "\r\n"]), st.data())
def test_an_edit_changes_one_object_and_no_byte_of_the_other_documents(parts, newline, data):
    before, text, after = (part.replace("\n", newline) for part in parts)
    tree = parse_tree(Path("app"), {"a.yaml": (before + text + after).encode()})
    expected = objects_in(before + text + after)
    ((manifest, body),) = [pair for pair in zip(tree.manifests, expected, strict=True) if pair[0].name == "a"]
    change(data.draw, body["spec"], ["add", "set", "remove"])
    written = rewrite(tree, [(manifest, body)]).files["a.yaml"].decode()
    assert objects_in(written) == expected
    assert written.startswith(before)
    assert written.endswith(after)


@settings(QUICK, max_examples=50)
@given(tree=trees(), data=st.data())
def test_the_patch_applies(patched, tree, data):
    after, _ = edited(data.draw, tree)
    assert after.files == tree.files or patched(tree, after) == [after.files] * 2
