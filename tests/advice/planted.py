"""Mistakes to plant in a prediction, and advice on arrays without files."""

import numpy as np

from denoise_score import demo
from denoise_score.advice.hints import hints
from denoise_score.advice.preflight import warnings
from denoise_score.engine.workers import Workers
from denoise_score.evaluation import evaluate
from denoise_score.images.stack import Stack
from denoise_score.inputs.cases import Target
from denoise_score.inputs.challenge import Targets, make_challenge
from denoise_score.inputs.ground_truth import GroundTruth
from denoise_score.inputs.submission import Labelled, Submission
from denoise_score.rules import Rules
from denoise_score.scoring import Scorer

FLIPPED, SHIFTED = "flipped or transposed", "shifted"
REORDERED, RANDOM = "frames or channels out of order", "unrelated or random"
SCALE = "wrong scale or offset"

# Each takes planes, and gives them back with the mistake that the title names.
MISTAKES = {
    "flip": (FLIPPED, lambda y: y[..., ::-1, :]),
    "mirror": (FLIPPED, lambda y: y[..., ::-1]),
    "transpose": (FLIPPED, lambda y: y.swapaxes(-1, -2)),
    "right 1": (SHIFTED, lambda y: np.roll(y, 1, -1)),
    "up 1": (SHIFTED, lambda y: np.roll(y, -1, -2)),
    "far": (SHIFTED, lambda y: np.roll(y, (7, -12), (-2, -1))),
    "random": (RANDOM, lambda y: np.random.default_rng(0).normal(y.mean(), y.std(), y.shape)),
}


def scene(*shape, seed=0):
    """The target, the noisy input and an honest prediction of some square planes."""
    random = np.random.default_rng(seed)
    planes = [demo.filaments(random, shape[-1]) for _ in np.ndindex(shape[:-2])]
    target, noisy = demo.photograph(np.reshape(planes, shape), random)
    return target, noisy, demo.blur(noisy.astype(np.float32))


def stack(array):
    planes = array.reshape(-1, *array.shape[-2:])
    return Stack("array", array.shape, planes.__getitem__)


def submission(targets, arrays):
    pairs = zip(targets, arrays, strict=True)
    return Submission({target: Labelled(target.name, stack(array)) for target, array in pairs})


def targets(arrays, mask=None):
    companions = {} if mask is None else {"mask": stack(mask)}
    return [Target("", f"c{i}", stack(it), companions=companions) for i, it in enumerate(arrays)]


def scored(truths, predictions, noisy=None, mask=None, **rules):
    """The challenge, the submission, the result, and any noisy inputs as a submission."""
    files, faults = targets(truths, mask), []
    rules = Rules(**{"metrics": ("psnr", "si_psnr")} | rules)
    challenge = make_challenge(Targets(GroundTruth(rules), files), faults)
    assert not faults
    sent = submission(files, predictions)
    result = evaluate(sent, challenge, Scorer("fast", Workers()))
    return challenge, sent, result, noisy and submission(files, noisy)


def hints_on(*arrays, **options):
    """The hints by title."""
    *given, noisy = scored(*arrays, **options)
    return {hint.title: hint for hint in hints(*given, Workers(), noisy)}


def warnings_on(inputs, predictions):
    """The warnings by title."""
    return {it.title: it for it in warnings(submission(targets(inputs), predictions), Workers())}
