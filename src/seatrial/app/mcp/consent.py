"""Puts a run's question to the user, by elicitation. No argument of a tool can answer it."""

from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from seatrial.app.mcp.jobs import Job, OpenQuestion

Context = ServerRequestContext[Any]
_KEY = "consent"
_FORM = {
    "type": "object",
    "properties": {"allow": {"type": "boolean", "title": "Allow", "default": False}},
    "required": ["allow"],
}


async def ask(context: Context, job: Job, asked: OpenQuestion) -> types.InputRequiredResult | None:
    """Settles the question, or gives the result by which a newer client asks it and then calls again."""
    message = f"Seatrial: {asked.question.text}\n\n{asked.question.details}".strip()
    if not _shows_forms(context.session.client_capabilities):
        _refuse(job, asked, "This client cannot ask the user")
    elif context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        form = types.ElicitRequestFormParams(message=message, requested_schema=_FORM)
        return types.InputRequiredResult(
            input_requests={_KEY: types.ElicitRequest(params=form)}, request_state=asked.token
        )
    else:
        try:
            _settle(job, asked, await context.session.elicit_form(message, _FORM, context.request_id))
        except MCPError as error:
            _refuse(job, asked, f"The client could not ask the user ({error})")
    return None


def take_answer(job: Job, params: types.CallToolRequestParams) -> bool:
    """For a call that is repeated with the user's answer. False if that question is no longer open."""
    asked = job.open_question
    if asked is None or asked.token != params.request_state:
        return False
    _settle(job, asked, (params.input_responses or {}).get(_KEY))
    return True


def _shows_forms(capabilities: types.ClientCapabilities | None) -> bool:
    modes = capabilities.elicitation if capabilities else None
    # A client that names no mode has forms.
    return modes is not None and (modes.form is not None or modes.url is None)


def _settle(job: Job, asked: OpenQuestion, answer: object) -> None:
    is_accepted = isinstance(answer, types.ElicitResult) and answer.action == "accept"
    if not (is_accepted and (getattr(answer, "content", None) or {}).get("allow") is True):
        _refuse(job, asked, "The user did not consent")
    elif not asked.answer.done():
        asked.answer.set_result(True)


def _refuse(job: Job, asked: OpenQuestion, why: str) -> None:
    if asked.answer.done():
        return
    job.refusals.append(
        f'{why}: "{asked.question.text}" You cannot consent for them. To allow it, the user can add '
        f"{asked.question.flag} to the `seatrial mcp` command, and start the server again."
    )
    asked.answer.set_result(False)
