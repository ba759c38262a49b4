"""The benchmarks. Each runs from the root of the project, as `python3 -m bench.NAME`."""
