"""The torchmetrics metric, against one `score` over the same images."""

import json
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from denoise_score import score
from tests.helpers import ROOT, images
from tests.oracle import exact

pytestmark = pytest.mark.reference
TARGETS, PREDICTIONS = (it.astype(np.float32) for it in images(7, 2, 24, 32))
NAMES = ["psnr", "ssim", "micro_ssim"]

# Each process takes some of the images, in batches of two.
PROCESS = """
import json, sys, torch
from denoise_score.torch import DenoiseScore
from tests.helpers import images

rank, store, names = int(sys.argv[1]), sys.argv[2], sys.argv[3:]
torch.distributed.init_process_group("gloo", store, rank=rank, world_size=2)
own = (torch.tensor(it.astype("f4")).split([5, 2])[rank] for it in images(7, 2, 24, 32))
metric = DenoiseScore(names)
for target, prediction in zip(*(it.split(2) for it in own)):
    metric.update(prediction, target)
print(json.dumps({name: it.item() for name, it in metric.compute().items()}))
torch.distributed.destroy_process_group()
"""


def test_two_processes_give_the_value_of_one_score(tmp_path):
    commands = (
        [sys.executable, "-c", PROCESS, rank, (tmp_path / "store").as_uri(), *NAMES]
        for rank in "01"
    )
    processes = [subprocess.Popen(it, stdout=subprocess.PIPE, cwd=ROOT) for it in commands]
    found = [json.loads(process.communicate(timeout=200)[0]) for process in processes]
    whole = score(PREDICTIONS, TARGETS, axes="SCYX", metrics=NAMES).aggregates
    assert found == [approx({name: whole[name].mean for name in NAMES}, abs=1e-12)] * 2


def test_batches_with_gradients_a_blank_image_and_a_mask():
    import torch
    from torchmetrics import MetricCollection

    from denoise_score.torch import DenoiseScore

    target, prediction = torch.tensor(TARGETS[:3, 0]), torch.tensor(PREDICTIONS[:3, 0])
    target[1] = 5
    metric = DenoiseScore(["psnr", "mae"])
    first = metric(prediction.clone().requires_grad_(), target)
    by_image = [exact("psnr", TARGETS[at, 0], PREDICTIONS[at, 0]) for at in (0, 2)]
    assert first["psnr"].item() == approx(np.mean(by_image))
    assert first["mae"].item() == approx((prediction - target).abs().mean().item())
    metric.update(prediction[:1], target[:1], torch.arange(32) < 8)
    by_image.append(exact("psnr", TARGETS[0, 0, :, :8], PREDICTIONS[0, 0, :, :8]))
    assert metric.compute()["psnr"].item() == approx(np.mean(by_image))

    both = MetricCollection({it: DenoiseScore("psnr", data_range=float(it)) for it in ("1", "10")})
    for _ in range(2):
        both.update(prediction, target)
    assert (both.compute()["10"] - both.compute()["1"]).item() == approx(20)
