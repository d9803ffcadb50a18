"""What the server and its worker send each other. The worker has one request in hand at a time."""

from dataclasses import dataclass
from typing import Any

from seatrial.app.mcp.pinned import PinnedRun, PinnedSettings
from seatrial.app.spec import RunSpec

# To the worker.


@dataclass(frozen=True)
class Start:
    """The first message. A run replies once it has its findings, and a proof when it has ended."""

    spec: RunSpec
    settings: PinnedSettings
    prove: PinnedRun | None = None
    """The run whose findings the files should now mend."""
    failed_tries: int = 0
    """The earlier proofs of that run in which a trial broke."""


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Cancel:
    """Stops the call in hand, which still gets its reply. The run goes on."""


@dataclass(frozen=True)
class End:
    """Stops whatever is going on, removes the copies, and finishes the run folder."""


@dataclass(frozen=True)
class Answer:
    number: int
    consents: bool


# To the server.


@dataclass(frozen=True)
class Progress:
    text: str


@dataclass(frozen=True)
class Question:
    number: int
    text: str
    details: str
    flag: str
    """The flag with which the user would consent beforehand."""


@dataclass(frozen=True)
class Reply:
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Ended:
    """The last message."""

    reply: Reply
    run: PinnedRun | None = None
    """The finished run, if it got as far as its findings."""
    broke: bool = False
    """It was a proof, and one of its trials broke."""


Request = Start | Call | Cancel | End | Answer
Report = Progress | Question | Reply | Ended
