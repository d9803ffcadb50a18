"""The names of current models, as messages and the manual give them."""

SUGGESTED = {
    "OpenAI": "openai:gpt-6.2-sol",
    "Anthropic": "anthropic:claude-sonnet-5-5",
    "Gemini": "google:gemini-3.8-flash",
}
EXAMPLE = SUGGESTED["Anthropic"]
