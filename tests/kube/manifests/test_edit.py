import json
from pathlib import Path

import pytest

from seatrial.kube.manifests import edit
from seatrial.kube.manifests.edit import EditError, rewrite
from seatrial.kube.manifests.read import load_yaml, parse_tree

HEAD = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}
BUDGET = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "b"}}
BUDGET_TEXT = "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata:\n  name: b\n"


def tree_of(text, name="a.yaml"):
    return parse_tree(Path("app"), {name: text.encode()})


# Each row is a text, and the text that must result when it is edited to mean the same as the second.
EDITS = {
    "scalar": ("a:   1  # why\n", "a:   2  # why\n"),
    "true is not 1": ("a: 1\n", "a: true\n"),
    "quotes stay": ("a: 'x'\nb: \"x\"\n", "a: 'it''s'\nb: \"z\"\n"),
    "other spellings stay": ("a: 0744\nb: on\nc: 1\n", "a: 0744\nb: on\nc: 2\n"),
    "strings that need quotes": ("a: x\n", 'a: "y"\nb: "1e3"\nc: "1:30"\nd: ""\ne: "a: b"\nf: 25%\n'),
    "first key": ("s:  # s\n  # about b\n  b: 1\n", "s:  # s\n  a: 1\n  # about b\n  b: 1\n"),
    "last key": ("s:\n  a: 1 # a\n\n# t\nt: 1\n", "s:\n  a: 1 # a\n  b: 2\n\n# t\nt: 1\n"),
    "below inner comments": ("s:\n  a: 1\n  # b: 2\n", "s:\n  a: 1\n  # b: 2\nt: 1\n"),
    "remove a key": ("a: 1\nb:\n  c: 1\n# d\nd: 1\n", "a: 1\n# d\nd: 1\n"),
    "remove after a dash": ("s:\n- a: 1\n  b: 2\n", "s:\n- b: 2\n"),
    "add after a dash": ("s:\n- b: 2\n", "s:\n- a: 1\n  b: 2\n"),
    "remove the only key": ("s: # s\n  a: 1\n", "s: {} # s\n"),
    "fill an empty mapping": ("s: {} # s\n", "s: # s\n  a: 1\n"),
    "fill a null": ("s:\nt: # t\n", "s:\n- 1\nt: 1 # t\n"),
    "wide style": (
        "s:\n    l:\n      -   a: 1\n",
        "s:\n    l:\n      -   a: 1\n    m:\n      -   b:\n              c: 1\n",
    ),
    "items by name": (
        "s:\n- name: b # b\n  v: 1\n- name: c\n",
        "s:\n- name: a\n- name: b # b\n  v: 2\n- name: c\n- name: d\n",
    ),
    "after a block scalar": ("a: |\n  x\n  # text\n\nc: 1\n", "a: |\n  x\n  # text\nb: 1\n\nc: 1\n"),
    "after kept blank lines": ("a: |+\n  x\n\nc: 1\n", "a: |+\n  x\n\nb: 1\nc: 1\n"),
    "a block scalar stays one": ("a: | # a\n    x\nb: 1\n", "a: | # a\n    x\n    z\nb: 1\n"),
    "flow": ("s: {b: [1, 2], c: 1}\n", "s: {a: {k: v}, b: [1, 2, 3]}\n"),
    "flow with comments": ("s: [\n  1, # one\n  2 # two\n]\n", "s: [\n  1, # one\n  2, # two\n  3\n]\n"),
    "remove an explicit key": ("s:\n  ? k\n  : v\n  a: 1\n", "s:\n  a: 1\n"),
    "add after an explicit key": ("s:\n  ? k\n  : v\n", "s:\n  ? k\n  : v\n  a: 1\n"),
    "a question above a key": ("a: 1\n# why? \nb: 1\n", "a: 1\n# why? \n"),
    "a key with no colon": ("s: {a, b:1}\nt:\n  ? k\n", "s: {a: 1, b:1: 2}\nt:\n  ? k\n  : 3\n"),
    "no final newline": ("a: 1", "a: 1\nb: 2"),
    "block scalar at the very end": ("a: |\n  x", "a: |-\n  x\nb: 2"),
    "wide characters": ("a: {é😀: 1, b: 1}\n", "a: {é😀: 1, b: 2}\n"),
    "edit at an alias": ("a: &x\n  k: 1\nb: *x\n", "a: &x\n  k: 1\nb:\n  k: 2\n"),
    "edit at an anchor": ("a: &x\n  k: 1\nb: *x # b\n", "a: &x\n  k: 2\nb: # b\n  k: 1\n"),
    "edit at both": ("a: &x 1\nb: *x\n", "a: &x 2\nb: *x\n"),
    "remove an anchor": ("a: &x 1\nb: *x\n", "b: 1\n"),
    "override a merge": ("a: &x {k: 1}\nb:\n  <<: *x\n", "a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n"),
    "beside an overridden key": ("b:\n  k: 0\n  <<: {k: 1}\n", "b:\n  k: 0\n  <<: {k: 1}\nc: 1\n"),
    "set an overridden key": ("b:\n  k: 0\n  <<: {k: 1}\n", "b:\n  <<: {k: 1}\n  k: 2\n"),
    "edit a merged anchor": ("a: &x {k: 1}\nb:\n  <<: *x\n", "a: &x {k: 2}\nb:\n  <<: *x\n  k: 1\n"),
    "remove a merged key": (
        "a: &x {k: 1, l: 2}\nb:\n  <<: *x\n  m: 3\n",
        "a: &x {k: 1, l: 2}\nb:\n  l: 2\n  m: 3\n",
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("case", EDITS)
def test_the_smallest_edit(case, newline):
    before, after = ((HEAD + text).replace("\n", newline) for text in EDITS[case])
    tree = tree_of(before)
    result = rewrite(tree, [(tree.manifests[0], load_yaml(after.encode(), "after"))])
    assert result.files["a.yaml"].decode() == after


def deployment(spec):
    template = {"metadata": {"labels": {"app": "a"}}, "spec": spec}
    return POD | {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "spec": {"replicas": 2, "template": template},
    }


def test_a_pod_becomes_a_deployment_with_its_comments():
    tree = tree_of(f"""{HEAD}spec:
  restartPolicy: Never
  # the server
  containers:
    - name: a # short
      args:
        - |
          one

            two
  # volumes: []
# the end
""")
    container = tree.manifests[0].body["spec"]["containers"][0] | {
        "readinessProbe": {"tcpSocket": {"port": 80}}
    }
    result = rewrite(tree, [(tree.manifests[0], deployment({"containers": [container]}))])
    expected = """apiVersion: apps/v1
kind: Deployment
metadata: {name: a}
spec:
  replicas: 2
  template:
    metadata:
      labels:
        app: a
    spec:
      # the server
      containers:
        - name: a # short
          args:
            - |
              one

                two
          readinessProbe:
            tcpSocket:
              port: 80
      # volumes: []
# the end
"""
    assert result.files["a.yaml"].decode() == expected


@pytest.mark.parametrize("style", [{"indent": 4}, {"indent": "\t"}, {}, {"separators": (",", ":")}])
def test_json_stays_in_its_style(style):
    tree = tree_of(json.dumps(POD | {"spec": {"a": [1], "b": {}, "c": 1}}, **style), "a.json")
    body = deployment({"a": [1, {"k": "v"}], "b": {"k": [1]}})
    result = rewrite(tree, [(tree.manifests[0], body)], [(tree.manifests[0], BUDGET)])
    assert result.files == {
        "a.json": json.dumps(body, **style).encode(),
        "a-poddisruptionbudget.json": json.dumps(BUDGET, **style).encode() + b"\n",
    }


def test_a_new_document_follows_its_manifest():
    rest = "---\n# next\n" + HEAD.replace("name: a", "name: c")
    tree = tree_of(HEAD + rest)
    result = rewrite(tree, [], [(tree.manifests[0], BUDGET)])
    assert result.files["a.yaml"].decode() == f"{HEAD}---\n{BUDGET_TEXT}{rest}"
    assert [manifest.line for manifest in result.manifests] == [1, 5, 11]


def test_new_items_of_a_list_keep_their_order():
    tree = tree_of(
        "apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a} # a\n- metadata: {name: d}\n"
    )
    first = tree.manifests[0]
    added = [(first, BUDGET), (first, BUDGET | {"metadata": {"name": "c"}})]
    result = rewrite(tree, [(first, first.body | {"spec": {"a": 1}})], added)
    assert [manifest.name for manifest in result.manifests] == ["a", "b", "c", "d"]
    assert b"items:\n- metadata: {name: a} # a\n  spec:\n    a: 1\n- apiVersion" in result.files["a.yaml"]


def test_an_edit_that_reads_back_wrong_is_refused(monkeypatch):
    monkeypatch.setattr(edit, "splices_for", lambda *_: [])
    tree = tree_of(HEAD)
    with pytest.raises(EditError, match=r"^a.yaml:1: the change to Pod/a"):
        rewrite(tree, [(tree.manifests[0], POD | {"a": 1})])


def test_edits_that_make_no_sense_are_refused():
    tree = tree_of(HEAD)
    (manifest,) = tree.manifests
    with pytest.raises(EditError, match="defined twice"):
        rewrite(tree, [], [(manifest, POD)])
    with pytest.raises(EditError, match="two new bodies"):
        rewrite(tree, [(manifest, POD), (manifest, POD)])
    with pytest.raises(EditError, match="not of these files"):
        rewrite(tree_of(HEAD + "a: 1\n"), [(manifest, POD)])
