"""Seeded workloads: uint16 targets and float32 predictions, written one plane at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile

from denoise_score import demo

FOLDER = Path("build/bench")


@dataclass(frozen=True)
class Workload:
    name: str
    shape: tuple[int, ...]
    files: int = 1

    @property
    def planes(self) -> int:
        return self.files * math.prod(self.shape[:-2])

    @property
    def pixels(self) -> int:
        return self.files * math.prod(self.shape)

    def _planes(self, file: int, is_target: bool) -> Iterator[np.ndarray]:
        height, width = self.shape[-2:]
        scene = np.tile(_SCENE, (height // 512 + 2, width // 512 + 2))
        for plane in range(math.prod(self.shape[:-2])):
            random = np.random.default_rng([file, plane])
            top, left = random.integers(512, size=2)
            clean = scene[top : top + height, left : left + width]
            noise = np.random.default_rng([file, plane, is_target]).standard_normal(
                clean.shape, np.float32
            )
            yield (clean + 4 * noise).astype(np.uint16) if is_target else clean + 20 * noise

    def write(self, folder: Path, is_target: bool, **options: object) -> None:
        dtype = np.uint16 if is_target else np.float32
        for file in range(self.files):
            tifffile.imwrite(
                folder / f"{file:04}.tif",
                self._planes(file, is_target),
                shape=self.shape,
                dtype=dtype,
                photometric="minisblack",
                bigtiff=self.pixels > 2**29,
                **options,
            )

    def folder(self, name: str, write: Callable[[Path], object]) -> Path:
        """A folder of this workload's, filled by `write` the first time."""
        path = FOLDER / self.name / name
        if not path.exists():
            draft = path.with_name(f"{name}.draft")
            draft.mkdir(parents=True, exist_ok=True)
            write(draft)
            draft.rename(path)
        return path

    @property
    def target(self) -> Path:
        return self.folder("target", lambda folder: self.write(folder, is_target=True))

    @property
    def prediction(self) -> Path:
        return self.folder("prediction", lambda folder: self.write(folder, is_target=False))


_SCENE = (120 + 900 * demo.nuclei(np.random.default_rng(0), 512)).astype(np.float32)

WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("hagen", (79, 1024, 1024)),
        Workload("w2s", (120, 3, 512, 512)),
        Workload("jump", (517, 4, 540, 540)),
        Workload("support", (1001, 1024, 1024)),
        Workload("many", (256, 256), files=2500),
        Workload("huge", (8192, 8192)),
        Workload("tiny", (256, 256)),
    )
}
