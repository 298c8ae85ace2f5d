"""A stand-in provider on loopback, for the demo, tests and benchmarks."""
