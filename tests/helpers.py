"""Seeded images, and the command line run in this process."""

import contextlib
import csv
import functools
import inspect
import io
import json
import sys
import time
import uuid
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import SimpleITK
import tifffile

import denoise_score
from denoise_score import cli

ROOT = Path(__file__).parents[1]
EVALUATE = [sys.executable, str(ROOT / "evaluate.py")]
HOSTILE = "=<b onx=1>a"


def images(*shape, seed=0, noise=20.0):
    """A uint16 target with structure at several scales, and a noisy float32 prediction."""
    random = np.random.default_rng(seed)
    height, width = shape[-2:]
    clean = np.full(shape, 100.0)
    for block in (3, 11, 29):
        coarse = random.uniform(0, 300, (*shape[:-2], height // block + 1, width // block + 1))
        clean += coarse.repeat(block, -2).repeat(block, -1)[..., :height, :width]
    return clean.astype(np.uint16), (clean + random.normal(0, noise, shape)).astype(np.float32)


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, image)
    elif path.suffix in (".mha", ".mhd"):
        picture = SimpleITK.GetImageFromArray(image, options.get("vector", False))
        SimpleITK.WriteImage(picture, str(path), options.get("compress", False))
    else:
        tifffile.imwrite(path, image, **{"photometric": "minisblack"} | options)
    return path


def zip_of(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def as_jobs(folder, outputs, socket="interface"):
    """Lay out {input's name: output's bytes} as Grand Challenge does, and return the jobs."""
    jobs = []
    for index, (name, content) in enumerate(outputs.items()):
        pk, place = str(uuid.UUID(int=index + 1)), "images/image-stack-denoised"
        output = folder / pk / "output" / place / f"{uuid.UUID(int=1000 + index)}.tif"
        output.parent.mkdir(parents=True)
        output.write_bytes(content)
        jobs.append(
            {
                "pk": pk,
                "inputs": [{"image": {"name": name}, socket: {"relative_path": "images/noisy"}}],
                "outputs": [{"image": {"name": "any.tif"}, socket: {"relative_path": place}}],
            }
        )
    write_jobs(folder, jobs)
    return jobs


def write_jobs(folder, jobs):
    (folder / "predictions.json").write_text(json.dumps(jobs, indent=2) + "\n")


def set_tag(path, name, value):
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.tags[name].overwrite(value)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.002)


def column_values(upload, scores):
    columns = json.loads((upload / "extra_columns.json").read_text())
    paths = [(upload / "score_path.txt").read_text().strip()]
    paths += [column[key] for column in columns for key in ("path", "error_path")]
    return [functools.reduce(dict.get, path.split("."), scores) for path in paths]


def rows(path):
    listed = list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
    assert listed
    return listed


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def last_line(self):
        return self.err.splitlines()[-1]


def run(*arguments):
    """As `python evaluate.py` with these arguments."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = cli.run(list(map(str, arguments)), True, ROOT / "ground_truth")
    return Run(code, out.getvalue(), err.getvalue())


class Bench:
    """A ground truth, a submission and an output folder.

    Whenever a test evaluates a submission, `check` is run too and has to agree.
    """

    def __init__(self, root):
        self.root = root
        self.truth, self.submission, self.output = root / "hidden", root / "sent", root / "out"
        self.truth.mkdir(parents=True)
        self.submission.mkdir()

    def add(self, name="a.tif", shape=(2, 24, 32), **options):
        """Write a matching pair, and return its pixels."""
        target, prediction = images(*shape, **options)
        save(self.truth / name, target)
        save(self.submission / name, prediction)
        return target, prediction

    def rules(self, text):
        (self.truth / "challenge.toml").write_text(text, encoding="utf-8")

    def evaluate(self, *flags, submission=None):
        submission = submission or self.submission
        places = "--input", submission, "--ground-truth", self.truth, "--output", self.output
        done = run(*places, *flags)
        if done.code in (0, 3):
            checked = run("check", submission, "--like", self.truth)
            assert checked.code == done.code
            assert done.code == 0 or checked.err == done.err
        return done

    def scores(self, *flags, submission=None):
        done = self.evaluate(*flags, submission=submission)
        assert done.code == 0, done.err
        assert [path.name for path in self.output.iterdir()] == ["metrics.json"]
        return json.loads((self.output / "metrics.json").read_text())

    def refusal(self, *flags, submission=None, code=3):
        """The run, once it is known to have failed as a failure must."""
        done = self.evaluate(*flags, submission=submission)
        assert done.code == code, done.err
        assert not list(self.output.glob("*"))
        assert done.last_line.startswith("error: ")
        assert len(done.last_line) < 1024
        assert "Traceback" not in done.err
        assert str(self.truth) not in done.last_line
        return done

    def score(self, *flags):
        return run("score", self.submission, "--ground-truth", self.truth, *flags)


def call(metric, target, prediction, **rules):
    """A metric's function, given those of the rules that it takes."""
    function = getattr(denoise_score, metric)
    taken = inspect.signature(function).parameters
    return function(target, prediction, **{key: rules[key] for key in rules if key in taken})
