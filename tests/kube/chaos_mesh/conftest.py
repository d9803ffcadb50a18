import pytest

from tests.systems import CORPUS

CRDS = CORPUS.parent / "chaos-mesh" / "crds"
NEEDED = (
    "podchaos",
    "networkchaos",
    "stresschaos",
    "iochaos",
    "dnschaos",
    "httpchaos",
    "timechaos",
    "workflows",
)


@pytest.fixture(scope="module")
def crds(kubectl):
    if not CRDS.is_dir():
        pytest.skip("Chaos Mesh's CRDs are absent")
    files = [f"-f={CRDS}/chaos-mesh.org_{name}.yaml" for name in NEEDED]
    kubectl("apply", "--server-side", *files)
    kubectl("wait", "--for=condition=Established", *files)
    yield
    kubectl("delete", *files)
