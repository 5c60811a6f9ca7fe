"""Usage: python -m benchmarks [PART ...]. `headline` and `container` run only if named."""

import compileall
import importlib
import sys

PARTS = ("scorers", "calls", "formats", "commands", "each_metric", "hostile", "paths")
SIMULATIONS = ("audit", "shots", "verdicts")

if __name__ == "__main__":
    compileall.compile_dir("metrics", quiet=1)  # as pip would
    for part in sys.argv[1:] or PARTS + SIMULATIONS:
        importlib.import_module(f"benchmarks.{part}").main()
