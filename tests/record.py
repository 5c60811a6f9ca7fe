"""Rewrites the synthetic example, and recorded.json from the reference engine: `make record`."""

import io
import json
import shutil

import numpy as np
import tifffile

import denoise_score
from denoise_score import demo
from tests.helpers import ROOT, as_jobs, call
from tests.pitfalls import pitfalls

EXAMPLE = ROOT / "tests/example"
RECORDED = ROOT / "tests/recorded.json"


def write_example():
    random = np.random.default_rng(0)
    outputs = {}
    for scene in (demo.nuclei, demo.filaments):
        target, noisy = demo.photograph(np.array([scene(random, 176) for _ in "ab"]), random)
        name, output = f"synthetic_{scene.__name__}.tif", io.BytesIO()
        tifffile.imwrite(ROOT / "ground_truth" / name, target, compression="zlib")
        denoised = np.rint(demo.blur(noisy.astype(float))).astype(np.uint16)
        tifffile.imwrite(output, denoised, compression="zlib", resolutionunit=2)
        outputs[name] = output.getvalue()
    shutil.rmtree(EXAMPLE, ignore_errors=True)
    as_jobs(EXAMPLE, outputs)


if __name__ == "__main__":
    write_example()
    example = denoise_score.score(EXAMPLE, ROOT / "ground_truth", engine="reference")
    recorded = {"example": {name: it.mean for name, it in example.aggregates.items()}}
    for name, (x, y, metrics, options) in pitfalls().items():
        recorded[name] = {
            metric: call(metric, x, y, engine="reference", **options) for metric in metrics
        }
    RECORDED.write_text(json.dumps(recorded, indent=1) + "\n")
