"""`workloads.NAME.source` in `seatrial.yaml`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from seatrial.core.plan import Frozen

Delivery = Literal["overlay", "build"]


class SourceSettings(Frozen):
    path: str | None = None
    """From the folder of seatrial.yaml. Default: the context that its image is built from."""
    container: str | None = None
    """Default: the one whose image is built here, or else the main one."""
    in_image: str | None = Field(default=None, pattern=r"^/")
    """Where `path` lies in the image. Default: where the Dockerfile copies each file."""
    how: Delivery | None = None
    """How an edit reaches the copy. Default: an overlay if that is enough, and otherwise a build."""
    test: str | None = Field(default=None, pattern=r"\S")
    """A shell command that runs the app's tests in its image."""
    test_files: tuple[str, ...] = ()
    """Patterns, from `path`, for tests that do not have the usual names."""
    test_timeout: float = Field(default=300, gt=0)


def _from_a_path(given: Any) -> Any:
    return {"path": given} if isinstance(given, str) else given


SourceOrPath = Annotated[
    SourceSettings, BeforeValidator(_from_a_path, json_schema_input_type=str | SourceSettings)
]
