"""A small challenge with entries, and `rank` on a table of scores."""

import csv
import itertools
import json

import numpy as np
import pandas

from tests.helpers import images, run, save


class Contest:
    """Six cases in each dataset, and entries that are worse the noisier they are."""

    def __init__(self, root, shape=(24, 32), datasets=("",)):
        self.truth, self.entries, self.output = root / "truth", root / "entries", root / "board"
        self.shape, self.datasets = shape, datasets
        for dataset, case in itertools.product(datasets, range(6)):
            save(self.truth / dataset / f"secret{case}.tif", images(*shape, seed=case)[0])

    def enter(self, name, noise, datasets=None):
        for dataset, case in itertools.product(datasets or self.datasets, range(6)):
            prediction = images(*self.shape, seed=case, noise=noise)[1]
            save(self.entries / name / dataset / f"secret{case}.tif", prediction)

    def arguments(self, output=None):
        return [
            "rank",
            self.entries,
            "--ground-truth",
            self.truth,
            "--output",
            output or self.output,
        ]

    def rank(self, *flags, output=None):
        done = run(*self.arguments(output), *flags)
        assert done.code == 0, done.err
        return done

    def files(self, output=None):
        return {path.name: path.read_bytes() for path in (output or self.output).glob("leader*")}

    def rows(self):
        return list(csv.DictReader(self.files()["leaderboard.csv"].decode().splitlines()))

    def document(self):
        return json.loads(self.files()["leaderboard.json"])


def spaced_scores(entries, datasets=("cells", "nuclei")):
    """Six cases in each dataset. PSNR is 40 less the entry's position, plus 10 in each later
    dataset, plus an offset whose mean is 0. MAE gets better as PSNR gets worse."""
    offsets = np.array([-1, 1, -2, 2, -3, 3]) / 100
    rows = [
        (entry, dataset, f"secret{case}", 40 - at + 10 * later + offset, 200.0 - at)
        for at, entry in enumerate(entries)
        for later, dataset in enumerate(datasets)
        for case, offset in enumerate(np.roll(offsets, at))
    ]
    return pandas.DataFrame(rows, columns=["entry", "dataset", "case", "psnr", "mae"])


def rank_scores(source, output, *flags):
    """leaderboard.json, of a run that has to succeed."""
    done = run("rank", "--scores", source, "--output", output, *flags)
    assert done.code == 0, done.err
    return json.loads((output / "leaderboard.json").read_text())


def written(folder):
    """The bytes of every file that `rank` wrote."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
