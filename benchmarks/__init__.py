"""Speed, as ratios within one run. Run `python -m benchmarks` from the project's root."""
