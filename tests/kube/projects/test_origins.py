"""The file and line that a person would open, for an object that was rendered."""

import json

import pytest

from tests.systems import needs_renderers, read_tree, text_of, thing, workload

pytestmark = needs_renderers
CHART = {"Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n"}
HEAD = "apiVersion: apps/v1\nkind: {kind}\nmetadata:\n  name: {name}\n"


def origins(path):
    tree = read_tree(path)
    return {(m.name, m.namespace) if m.namespace else m.name: tree.origin(m) for m in tree.manifests}


def template(name, kind="Deployment"):
    return HEAD.format(name=name, kind=kind) + "spec: {}\n"


def test_each_object_of_a_template_has_its_own_line(project):
    unused = "{{- if .Values.canary }}\n" + template("{{ .Release.Name }}-web-canary") + "{{- end }}\n"
    both = [unused, template("{{ .Release.Name }}-web"), template('"{{ .Release.Name }}-web-jobs"  # slow')]
    files = {"templates/all.yaml": "---\n".join([*both, template("{{ .Release.Name }}")])}
    assert origins(project(CHART | files)) == {
        "shop-web": ("templates/all.yaml", 10),
        "shop-web-jobs": ("templates/all.yaml", 16),
        "shop": ("templates/all.yaml", 22),
    }


def test_a_subchart_and_a_kind_that_is_a_value(project):
    files = {
        "values.yaml": "kind: StatefulSet\n",
        "templates/web.yaml": template("web", kind="{{ .Values.kind }}"),
        "charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0\n",
        "charts/db/templates/db.yaml": template("db"),
    }
    assert origins(project(CHART | files)) == {
        "web": ("templates/web.yaml", 2),
        "db": ("charts/db/templates/db.yaml", 2),
    }


def test_a_template_that_only_includes_another_is_still_the_one_named(project):
    files = {
        "templates/_all.tpl": '{{- define "web" }}\n' + template("web") + "{{- end }}\n",
        "templates/web.yaml": '{{ include "web" . }}\n',
    }
    assert origins(project(CHART | files)) == {"web": ("templates/web.yaml", 1)}


def test_an_overlay_leads_to_its_base_whatever_its_prefix_and_patches_say(project):
    image = {"template": {"spec": {"containers": [{"name": "main", "image": "nginx:1.28"}]}}}
    files = {
        "base/kustomization.yaml": {"resources": ["shop.yaml", "db.yaml"], "namePrefix": "shop-"},
        "base/shop.yaml": workload("shop"),
        "base/db.yaml": [thing("ConfigMap", "settings"), workload("db")],
        "prod/kustomization.yaml": {
            "resources": ["../base"],
            "namePrefix": "prod-",
            "nameSuffix": "-eu",
            "patches": [{"path": "image.yaml"}],
        },
        "prod/image.yaml": thing("Deployment", "shop-shop", "apps/v1", spec=image),
    }
    assert origins(project(files)) == {
        "prod-shop-shop-eu": ("base/shop.yaml", 2),
        "prod-shop-settings-eu": ("base/db.yaml", 2),
        "prod-shop-db-eu": ("base/db.yaml", 7),
    }


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n", 2),
        ("kind: Deployment\napiVersion: apps/v1\nmetadata:\n  labels:\n    name: shop\n  name: web\n", 1),
        (json.dumps(workload(), indent=2), 3),
        (text_of([{"apiVersion": "v1", "kind": "List", "items": [workload()]}]), 5),
    ],
    ids=["flow", "label", "json", "list"],
)
def test_however_a_resource_is_written(project, text, line):
    root = project({"kustomization.yaml": {"resources": ["web.yaml"]}, "web.yaml": text})
    assert origins(root) == {"web": ("web.yaml", line)}


def test_namesakes_are_told_apart_by_namespace(project):
    files = {"kustomization.yaml": {"resources": ["a", "b"]}}
    for team in "ab":
        files[f"{team}/kustomization.yaml"] = {"resources": ["web.yaml"], "namespace": team}
        files[f"{team}/web.yaml"] = workload()
    assert origins(project(files)) == {("web", team): (f"{team}/web.yaml", 2) for team in "ab"}


def test_what_no_file_holds_leads_to_the_kustomization(project):
    generated = {"configMapGenerator": [{"name": "settings", "literals": ["a=b"]}]}
    assert list(origins(project({"kustomization.yaml": generated})).values()) == [("kustomization.yaml", 1)]
