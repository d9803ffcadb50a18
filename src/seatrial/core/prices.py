"""What a language model's tokens cost."""


def price(model: str, given: int, got: int, provider: str | None = None) -> float | None:
    """In dollars. None for a model with no known price."""
    from genai_prices import Usage, calc_price

    try:
        return float(
            calc_price(Usage(input_tokens=given, output_tokens=got), model, provider_id=provider).total_price
        )
    except LookupError:
        return None
