"""The tokens of a call, told apart as providers bill them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tokens:
    input_tokens: int
    output_tokens: int
    cached_input_tokens: int = 0
    """Of the input, those read from the provider's cache."""
    cache_write_tokens: int = 0
    """Of the input, those written to it at a surcharge."""
    thinking_tokens: int = 0
    """Of the output, those that the model thought."""
