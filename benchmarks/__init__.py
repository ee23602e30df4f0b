"""Speed and memory, as ratios in one run. `python -m benchmarks --help` lists the parts."""
