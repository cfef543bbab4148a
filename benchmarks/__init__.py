"""Speed beside the peers, on made-up data. Run `python -m benchmarks --help`."""
