"""Throw-away servers, scratch databases and a network relay, for the end-to-end tests and the benchmarks."""
