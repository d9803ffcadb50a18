"""The providers of language models, and the variables by which an app's calls to them are redirected."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from seatrial.agents.wire.address import checked_url
from seatrial.core.errors import InputError


class Provider(NamedTuple):
    name: str
    variables: tuple[str, ...]
    key: str
    """The variable of its API key, without which its SDKs do not start."""
    url: str = ""
    """Empty if each account has an address of its own. It is then redirected only if its variable exists."""
    path: str = ""
    """What the provider's SDK expects at the end of its base URL."""


OPENAI = Provider(
    "openai", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), "OPENAI_API_KEY", "https://api.openai.com/v1", "/v1"
)
ANTHROPIC = Provider(
    "anthropic", ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"), "ANTHROPIC_API_KEY", "https://api.anthropic.com"
)
# Its SDKs read GOOGLE_API_KEY too, but so do tools for Google's other services, which need the real one.
GEMINI = Provider(
    "gemini", ("GOOGLE_GEMINI_BASE_URL",), "GEMINI_API_KEY", "https://generativelanguage.googleapis.com"
)
AZURE = Provider("azure", ("AZURE_OPENAI_ENDPOINT",), "AZURE_OPENAI_API_KEY")
PROVIDERS = (OPENAI, ANTHROPIC, GEMINI, AZURE)


class Redirect(NamedTuple):
    route: str
    """Its name in the proxy. If a provider's variables differ, it gets a second route, named with `~2`."""
    url: str
    """The upstream. Empty for the scripted model."""

    @property
    def provider(self) -> Provider:
        return next(one for one in PROVIDERS if one.name == self.route.partition("~")[0])


def providers(is_scripted: bool, env: Mapping[str, str], taken: Collection[str] = ()) -> dict[str, Redirect]:
    """Each variable to redirect, with where it leads. Tools and peers keep the names in `taken`."""
    found = {}
    for provider in _in_use(is_scripted, env):
        name = f"{provider.name}~1" if provider.name in taken else provider.name
        first = next(filter(None, map(env.get, provider.variables)), "" if is_scripted else provider.url)
        for variable in provider.variables:
            url = env.get(variable) or first
            try:
                found[variable] = Redirect(name if url == first else f"{name}~2", url and checked_url(url))
            except ValueError as error:
                raise InputError(f"{variable}: {error}") from None
    # CrewAI reads BASE_URL. In other apps that name means something else, so it is checked first.
    if env.get("BASE_URL") and (openai := found.get("OPENAI_BASE_URL")) and env["BASE_URL"] == openai.url:
        found["BASE_URL"] = openai
    return found


def _in_use(is_scripted: bool, env: Mapping[str, str]) -> Iterator[Provider]:
    endpoint = env.get(AZURE.variables[0])
    # OpenAI's variables break two of Azure's clients: LangChain's, and that of the openai SDK for JavaScript.
    azure_answers = endpoint == "" if is_scripted else bool(endpoint)
    if not azure_answers or any(map(env.get, (OPENAI.key, *OPENAI.variables))):
        yield OPENAI
    yield from (ANTHROPIC, GEMINI)
    if endpoint or azure_answers:
        yield AZURE
