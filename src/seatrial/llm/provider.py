"""One request to a language model, through pydantic-ai, and its price."""

import asyncio
import json
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters, infer_model
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.prices import price
from seatrial.llm.conversation import ANSWER, Call, ToolSchema, Turn
from seatrial.llm.model_names import EXAMPLE


class Unanswered(SeatrialError):
    """This request failed, but a later one might succeed."""


class ModelReply(NamedTuple):
    text: str
    input_tokens: int
    output_tokens: int
    usd: float | None
    calls: list[Call]
    """If there are any, the reply is not yet an answer."""
    was_cut: bool


def keys_in_use() -> list[str]:
    """The keys to hide. A provider's error about a wrong key may quote it."""
    return [value for name, value in os.environ.items() if re.search("API_KEY|AUTH_TOKEN", name)]


class Provider:
    def __init__(self, name: str, timeout: float) -> None:
        self.name, self._timeout = name, timeout
        if ":" not in name:
            raise InputError(f"--llm {name}: name it as PROVIDER:MODEL, such as {EXAMPLE}")
        try:
            self._model = infer_model(name)
        except (exceptions.UserError, ImportError, ValueError) as error:
            raise InputError(f"--llm {name}: {error}") from None

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return price(self._model.model_name, input_tokens, output_tokens, self._model.system)

    async def ask(
        self,
        system: str,
        turns: Sequence[Turn],
        schema: dict[str, Any],
        most_tokens: int,
        tools: Sequence[ToolSchema] | None = None,
    ) -> ModelReply:
        """With `tools`, even none, the answer is a call too. Raises InputError if no request can succeed."""
        try:
            # The SDKs retry transient failures by themselves, so an error that gets here is final.
            async with asyncio.timeout(self._timeout):
                response = await model_request(
                    self._model,
                    _messages(system, turns),
                    model_settings={"max_tokens": most_tokens},
                    model_request_parameters=self._parameters(schema, tools),
                    instrument=False,
                )
        except (exceptions.ModelAuthenticationError, exceptions.ModelNotFoundError) as error:
            raise InputError(f"--llm {self.name}: check the key and the model's name: {error}") from None
        except TimeoutError:
            raise Unanswered(f"no answer within {self._timeout:g} s") from None
        except exceptions.ModelContextWindowExceededError:
            raise Unanswered("the request does not fit the model's context window") from None
        except Exception as error:  # A server that is only nearly compatible makes an SDK raise anything.
            if getattr(error, "status_code", None) in (401, 403, 404):
                raise InputError(
                    f"--llm {self.name}: check the key, the address and the name: {error}"
                ) from None
            raise Unanswered(f"{type(error).__name__}: {str(error)[:300]}") from None
        parts = (part for part in response.parts if isinstance(part, ToolCallPart))
        calls = [Call(tool=part.tool_name, arguments=_arguments(part)) for part in parts]
        text = response.text or ""
        if calls and (tools is None or all(call.tool == ANSWER for call in calls)):
            text, calls = calls[0].arguments, []
        given, got = response.usage.input_tokens, response.usage.output_tokens
        return ModelReply(text, given, got, self.price(given, got), calls, response.finish_reason == "length")

    def _parameters(
        self, schema: dict[str, Any], tools: Sequence[ToolSchema] | None
    ) -> ModelRequestParameters:
        if tools is None and self._model.profile.get("supports_json_schema_output"):
            return ModelRequestParameters(
                output_mode="native", output_object=OutputObjectDefinition(schema, ANSWER)
            )
        # A strict schema cannot have a mapping with free keys, such as a request's headers.
        strict = None if tools is None else False
        return ModelRequestParameters(
            function_tools=[
                ToolDefinition(
                    name=name, description=description, parameters_json_schema=arguments, strict=False
                )
                for name, description, arguments in tools or ()
            ],
            output_mode="tool",
            output_tools=[
                ToolDefinition(name=ANSWER, parameters_json_schema=schema, kind="output", strict=strict)
            ],
            allow_text_output=False,
        )


def _arguments(part: ToolCallPart) -> str:
    return part.args if isinstance(part.args, str) else json.dumps(part.args or {}, ensure_ascii=False)


def _messages(system: str, turns: Sequence[Turn]) -> list[ModelMessage]:
    messages: list[ModelMessage] = [ModelRequest([SystemPromptPart(system), UserPromptPart(str(turns[0]))])]
    rest = iter(turns[1:])
    for turn in rest:
        if isinstance(turn, str):
            messages += [
                ModelResponse([TextPart(turn or "(nothing)")]),
                ModelRequest([UserPromptPart(str(next(rest)))]),
            ]
            continue
        # The ids are ours, so that a conversation can go on from the saved exchanges alone.
        uses = {f"call_{len(messages)}_{number}": use for number, use in enumerate(turn)}
        messages += [
            ModelResponse([ToolCallPart(use.tool, use.arguments, key) for key, use in uses.items()]),
            ModelRequest([ToolReturnPart(use.tool, use.result, key) for key, use in uses.items()]),
        ]
    return messages
