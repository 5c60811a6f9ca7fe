"""Our metrics as a torchmetrics `Metric`, for validation loops. Nothing else imports torch."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
import torchmetrics
from torchmetrics.utilities import dim_zero_cat

from denoise_score.api.score import make_scorer, open_arrays
from denoise_score.errors import Fault, SetupError
from denoise_score.evaluation import evaluate
from denoise_score.inputs.arrays import array_targets
from denoise_score.metrics import METRICS, SHOT_METRICS
from denoise_score.metrics.metric import Scope
from denoise_score.rules import RULES, Rules, parse_options
from denoise_score.scoring import NO_RANGE

_AXES_OF_AN_IMAGE = {3: "YX", 4: "CYX", 5: "CZYX"}  # by how many axes its batch has


class DenoiseScore(torchmetrics.Metric):  # type: ignore[misc]
    """The mean score of all the images so far, as `denoise_score.score` would give it.

    It is computed on the CPU in float64, and has no gradient. An image whose target is too blank
    for a metric is left out of that metric.

    Args:
        metrics: One name, for a result that is one tensor; or a list, for a dictionary of them.
            By default it is "si_psnr", "u_si_psnr" if `axes` has R, or the list of a `preset`.
        workers: How many threads to use; by default, one for each usable CPU.
        options: Any rule of challenge.toml, such as `data_range` or `preset`, and any keyword of
            `torchmetrics.Metric`. `axes` describes one image, without the batch's first axis.

    Example:
        >>> metric = DenoiseScore("psnr", data_range=10)
        >>> metric.update(torch.ones(2, 1, 8, 8), torch.zeros(2, 1, 8, 8))
        >>> metric.compute().item()
        20.0
    """

    is_differentiable = False
    full_state_update = False

    def __init__(
        self, metrics: str | Sequence[str] | None = None, workers: int | None = None, **options: Any
    ) -> None:
        given = {key: options.pop(key) for key in list(options) if key in RULES and key != "mask"}
        super().__init__(**options)
        rules = Rules().overridden(parse_options(metrics=metrics, **given))
        self._rules, self._workers = replace(rules, rank_by=()), workers
        self._names = rules.metrics or ("u_si_psnr" if "R" in (rules.axes or "") else "si_psnr",)
        self._has_shots = "R" in (rules.axes or "") or any(it in SHOT_METRICS for it in self._names)
        self._is_single = len(self._names) == 1 and (metrics is None or isinstance(metrics, str))
        # MicroSSIM is fitted to all the images together, so for it they have to be kept.
        self._fitted = [name for name in self._names if METRICS[name].scope is Scope.DATASET]
        self._summed = [name for name in self._names if name not in self._fitted]
        for state in ("totals", "counts"):
            self.add_state(state, torch.zeros(len(self._summed), dtype=torch.float64), "sum")
        for state in ("preds", "target", "mask") if self._fitted else ():
            self.add_state(f"kept_{state}", [], "cat")

    def _scores(self, names: Sequence[str], preds: Any, target: Any, mask: Any) -> torch.Tensor:
        """By image and metric. NaN marks an image that is left out."""
        axes = self._rules.axes or _AXES_OF_AN_IMAGE.get(target.ndim - self._has_shots)
        if not axes:
            detail = f"expected a batch such as N, C, H, W, found {tuple(target.shape)}"
            raise SetupError(Fault("target", "axes do not fit", detail))
        front = "SR" if self._has_shots and "R" not in axes else "S"
        rules = replace(self._rules, metrics=tuple(names), axes=front + axes.removeprefix("S"))
        challenge, submission = open_arrays(array_targets({"target": target}, rules), preds, mask)
        try:
            cases = evaluate(submission, challenge, make_scorer("fast", self._workers)).cases
        except SetupError as error:
            if self._fitted == names or any(fault.cause != NO_RANGE for fault in error.faults):
                raise
            if len(names) > 1:
                return torch.hstack([self._scores([name], preds, target, mask) for name in names])
            if len(target) == 1:
                return torch.full((1, 1), math.nan, dtype=torch.float64)
            batch = (None if it is None else it.split(1) for it in (preds, target, mask))
            images = zip(*(it or [None] * len(target) for it in batch), strict=True)
            return torch.vstack([self._scores(names, *image) for image in images])
        return torch.tensor([case.means for case in cases], dtype=torch.float64)

    def update(
        self, preds: torch.Tensor, target: torch.Tensor, mask: torch.Tensor | None = None
    ) -> None:
        """Add a batch, with the predictions first. `mask` is broadcast to the target's shape.

        Repeated shots are the second axis of `target`, unless `axes` says otherwise. A mask is then
        broadcast to the shape of `preds`.
        """
        like = preds if self._has_shots else target
        mask = None if mask is None else mask.bool().expand_as(like)
        if self._summed:
            scores = self._scores(self._summed, preds, target, mask).to(self.totals.device)
            self.totals += scores.nansum(0)
            self.counts += (~scores.isnan()).sum(0)
        if self._fitted:
            self.kept_preds.append(preds.detach().clone())
            self.kept_target.append(target.detach().clone())
            self.kept_mask.append(
                torch.ones_like(like, dtype=torch.bool) if mask is None else mask.clone()
            )

    def compute(self) -> torch.Tensor | dict[str, torch.Tensor]:
        """The score so far, over all processes."""
        means = dict(zip(self._summed, self.totals / self.counts, strict=True))
        if self._fitted:
            preds, target, mask = map(
                dim_zero_cat, (self.kept_preds, self.kept_target, self.kept_mask)
            )
            scores = self._scores(self._fitted, preds, target, None if mask.all() else mask)
            means |= dict(zip(self._fitted, scores.mean(0).to(self.totals.device), strict=True))
        return means[self._names[0]] if self._is_single else {it: means[it] for it in self._names}
