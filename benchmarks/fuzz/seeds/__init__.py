"""Valid input for the parsers, which the fuzzer then damages."""
