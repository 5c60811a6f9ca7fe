"""A fresh container for each run. It needs what tests/system/podman.py needs."""

import json

from benchmarks.timing import RESULTS, call_seconds, table
from benchmarks.workloads import WORKLOADS
from tests.system.podman import BASE, podman


def main() -> None:
    (output := RESULTS.resolve() / "container").mkdir(parents=True, exist_ok=True)
    output.chmod(0o777)
    with podman() as engine:
        engine.build("scorer")

        def seconds(*arguments: str, **options: object) -> float:
            return call_seconds(lambda: engine.run(*arguments, **options).check_returncode(), 5)

        rows = [["podman alone, running `true`", seconds(BASE, "true", mounts={})]]
        for name in ("tiny", "hagen"):
            mounts = {
                "/input:ro": WORKLOADS[name].prediction.resolve(),
                "/opt/ml/input/data/ground_truth:ro": WORKLOADS[name].target.resolve(),
                "/output": output,
            }
            rows.append([name, seconds("scorer", mounts=mounts)])
        table("In a fresh container", ["Run", "s"], rows)
        image, base = json.loads(engine.call("image", "inspect", "scorer", BASE))
        print(f"\nThe image adds {(image['Size'] - base['Size']) / 1e6:.0f} MB to its base.")
