"""How often the audit is right on simulated entries."""

import io
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.ndimage import gaussian_filter, median_filter, uniform_filter
from scipy.signal import wiener

from benchmarks.timing import table
from denoise_score import demo
from denoise_score.entries.audit.copies import by_pixels, by_scores
from denoise_score.entries.audit.leaks import Yardstick, too_good
from denoise_score.entries.audit.sketches import SKETCH, sketch
from denoise_score.ranking.table import Case, Column, Scores

_SIDE, _PLANES = 128, 8
_SI_PSNR = Column("SI-PSNR", "dB")


def _noise(y: np.ndarray, x: np.ndarray, share: float, random: Generator) -> np.ndarray:
    """With white noise whose variance is this share of the squared error."""
    return y + random.normal(0, np.sqrt(share) * np.std(y - x), y.shape)


def _smooth_noise(y: np.ndarray, x: np.ndarray, share: float, random: Generator) -> np.ndarray:
    noise = gaussian_filter(random.normal(size=y.shape), 1)
    return y + noise * np.sqrt(share) * np.std(y - x) / noise.std()


def _bytes(y: np.ndarray) -> np.ndarray:
    return np.rint(255 * (y - y.min()) / np.ptp(y)).astype(np.uint8)


def _jpeg(y: np.ndarray) -> np.ndarray:
    Image.fromarray(_bytes(y)).save(file := io.BytesIO(), "jpeg", quality=95)
    return np.array(Image.open(file))


# Each is given the copied prediction y, the target x and the noisy input.
Other = Callable[[np.ndarray, np.ndarray, np.ndarray, Generator], np.ndarray]
DISGUISES: dict[str, Other] = {
    "Another gain and offset in each plane": lambda y, x, n, r: y * r.normal() + r.normal(0, 1e3),
    "Rounded to whole numbers": lambda y, x, n, r: np.rint(y).astype(np.uint16),
    "Saved in 8 bits": lambda y, x, n, r: _bytes(y),
    "Saved as JPEG, quality 95": lambda y, x, n, r: _jpeg(y),
    "Noise that costs 0.01 dB": lambda y, x, n, r: _noise(y, x, 0.0023, r),
    "Noise that costs 0.1 dB": lambda y, x, n, r: _noise(y, x, 0.023, r),
    "Noise that costs 0.3 dB": lambda y, x, n, r: _noise(y, x, 0.07, r),
    "Noise that costs 1 dB": lambda y, x, n, r: _noise(y, x, 0.26, r),
    "Smooth noise that costs 0.1 dB": lambda y, x, n, r: _smooth_noise(y, x, 0.023, r),
    "Blurred again, sigma 0.4": lambda y, x, n, r: gaussian_filter(y, 0.4),
    "Blurred again, sigma 0.7": lambda y, x, n, r: gaussian_filter(y, 0.7),
}
HONEST: dict[str, Other] = {
    "The input": lambda y, x, n, r: n,
    "Box": lambda y, x, n, r: uniform_filter(n, 5),
    "Median": lambda y, x, n, r: median_filter(n, 5),
    "Wiener": lambda y, x, n, r: wiener(n - n.mean(), 5),
    "The same blur, 25% wider": lambda y, x, n, r: gaussian_filter(n, 1.5),
    "The same blur, 10% wider": lambda y, x, n, r: gaussian_filter(n, 1.32),
    "The same blur, 5% wider": lambda y, x, n, r: gaussian_filter(n, 1.26),
}


def called_copies(others: dict[str, Other], target_noise: float, runs: int) -> dict[str, float]:
    """For each other entry, the percentage of challenges in which it counts as a blur's copy."""
    random, found = np.random.default_rng(0), dict.fromkeys(others, 0.0)
    for _ in range(runs):
        sketches = dict.fromkeys(("blur", *others), b"")
        for plane in range(_PLANES):
            scene = (demo.nuclei, demo.filaments)[plane % 2](random, _SIDE)
            clean, noisy = (it.astype(float) for it in demo.photograph(scene, random))
            y, seed = gaussian_filter(noisy, 1.2), random.integers(2**62)
            x = clean + random.normal(0, target_noise * np.std(y - clean), clean.shape)
            made = {name: make(y, x, noisy, random) for name, make in others.items()}
            for name, own in {"blur": y, **made}.items():
                sketches[name] += sketch(x, own, None, np.random.default_rng(seed))
        decoded = {name: np.frombuffer(own, SKETCH) for name, own in sketches.items()}
        for first, second, *_ in by_pixels(decoded, list(map(str, range(_PLANES)))):
            found[second] += 100 / runs * (first == "blur")
    return found


def field(random: Generator, entries: int, cases: int, spread: float) -> np.ndarray:
    """Honest scores in dB. Entries differ by 2 dB, and by `spread` with heavy tails on a case."""
    noise = spread * random.standard_t(5, (entries, cases)) / np.sqrt(5 / 3)
    return random.normal(30, 3, cases) + random.normal(0, 2, (entries, 1)) + noise


def leak_rate(entries: int, cases: int, spread: float, lead: float, runs: int) -> float:
    """The percentage of challenges with a finding, if one case is this far above the best.

    With a `lead` of 0 there is no leak, and a finding in any entry counts.
    """
    random, names, found = np.random.default_rng(0), list(map(str, range(entries))), 0
    yardstick = Yardstick("si_psnr", _SI_PSNR, True)
    for _ in range(runs):
        scores = field(random, entries, cases, spread)
        if lead:
            scores[0, 0] = scores[:, 0].max() + lead
        findings = too_good(names, np.arange(entries), scores, ["case"] * cases, yardstick)
        found += any(not lead or (it.entry == "0" and 0 in places) for it, places in findings)
    return 100 * found / runs


def alike_by_chance(entries: int, cases: int, decimals: int, runs: int) -> float:
    """The percentage of challenges in which two honest entries' scores alone make them copies."""
    random, names, found = np.random.default_rng(0), list(map(str, range(entries))), 0
    listed = [Case("", str(at)) for at in range(cases)]
    for _ in range(runs):
        values = field(random, entries, cases, 0.2).round(decimals)[:, :, None]
        found += any(by_scores(Scores(names, listed, {"m": _SI_PSNR}, values, ["m"]), False))
    return 100 * found / runs


def main() -> None:
    others = DISGUISES | HONEST
    rates = [called_copies(others, noise, 40) for noise in (0, 2)]
    rows = ([name, *(round(own[name]) for own in rates)] for name in others)
    table("Called a copy of a blur (%)", ["Entry", "Clean targets", "Noisy targets"], rows)
    sizes = [(2, 12), (5, 12), (30, 12), (30, 120)]
    rows = (
        [spread, lead, *(leak_rate(*size, spread, lead, 300) for size in sizes)]
        for spread in (0.3, 1)
        for lead in (0, 6, 10, 15)
    )
    table("A case far above the others (%)", ["Spread", "Lead", *map(str, sizes)], rows)
    rows = ([it, alike_by_chance(30, 12, it, 300)] for it in (1, 2, 6))
    table("Copies by chance, from scores alone (%)", ["Decimals", "30 entries, 12 cases"], rows)
