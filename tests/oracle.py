"""Every metric from its definition, in whole numbers. It shares no code with the package.

A float64 is a whole number times a power of two, so sums and products of pixels can be exact.
Each result is rounded only at its last division.
"""

import decimal
import itertools
import math
from fractions import Fraction

import numpy as np

NO_VALUE = math.nan
CONSTANT_BELOW = Fraction(1e-60)
MS_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
with decimal.localcontext(prec=60):
    BELL = [int((decimal.Decimal(-(i**2)) * 2 / 9).exp() * 2**100) for i in range(-5, 6)]
BOX = [1] * 7


def whole(*arrays):
    """Arrays of floats or fractions as whole numbers, and how many of those make 1."""
    ratios = [[value.as_integer_ratio() for value in np.ravel(it).tolist()] for it in arrays]
    unit = math.lcm(*{denominator for own in ratios for _, denominator in own})
    numbers = [np.array([n * (unit // d) for n, d in own], object) for own in ratios]
    return *(own.reshape(np.shape(it)) for own, it in zip(numbers, arrays, strict=True)), unit


def average(values):
    kept = [value for value in values if not math.isnan(value)]
    return math.fsum(kept) / len(kept) if kept else NO_VALUE


def decibels(signal, noise):
    if not signal:
        return NO_VALUE
    ratio = Fraction(signal) / noise if noise else Fraction(10**10)
    return min(10 * (math.log10(ratio.numerator) - math.log10(ratio.denominator)), 100)


def percentile(values, percent):
    ordered = np.sort(values, axis=None).tolist()
    index, rest = divmod(Fraction(str(percent)) * (len(ordered) - 1) / 100, 1)
    return Fraction(ordered[index]) * (1 - rest) + (rest and Fraction(ordered[index + 1]) * rest)


def spread(x, percents=(0, 100)):
    if not np.size(x):
        return 0
    width = percentile(x, percents[1]) - percentile(x, percents[0])
    return width if width >= CONSTANT_BELOW else 0


def covariances(x, y):
    x, y, unit = whole(x, y)
    return [
        Fraction(x.size * (a * b).sum() - a.sum() * b.sum(), (x.size * unit) ** 2)
        for a, b in ((x, x), (y, y), (x, y))
    ]


def psnr(x, y, data_range, _):
    x, y, unit = whole(x, y)
    return decibels(data_range**2, Fraction(((x - y) ** 2).sum(), x.size * unit**2))


def si_psnr(x, y, data_range, _):
    vx, vy, cov = covariances(x, y)
    return decibels(data_range**2, vx - (vy and cov**2 / vy)) if spread(x) else NO_VALUE


def pearson(x, y, *_):
    if not spread(x):
        return NO_VALUE
    vx, vy, cov = covariances(x, y)
    return math.sqrt(vy and cov**2 / (vx * vy)) * (1 if cov > 0 else -1)


def mae(x, y, *_):
    x, y, unit = whole(x, y)
    return abs(x - y).sum() / (x.size * unit)


def rmse(x, y, *_):
    x, y, unit = whole(x, y)
    return math.sqrt(((x - y) ** 2).sum() / (x.size * unit**2))


def nrmse(x, y, *_):
    if not spread(np.append(x, 0)):
        return NO_VALUE
    x, y, _ = whole(x, y)
    return math.sqrt(((x - y) ** 2).sum() / (x**2).sum())


def window_moments(x, y, weights):
    """For each window: the two means times n, and the variances and covariance times n²."""
    sums = []
    for values in (x, y, x * x, y * y, x * y):
        for _ in range(x.ndim):
            ends = len(values) - len(weights) + 1
            values = np.moveaxis(
                sum(w * values[i : i + ends] for i, w in enumerate(weights)), 0, -1
            )
        sums.append(values)
    (sx, sy, xx, yy, xy), n = sums, sum(weights) ** x.ndim
    return sx, sy, n * xx - sx * sx, n * yy - sy * sy, n * xy - sx * sy, n


def ssim_map(x, y, data_range, gaussian, luminance=True, gain=1):
    x, y, unit = whole(x, y)
    mx, my, vx, vy, cov, n = window_moments(x, y, BELL if gaussian else BOX)
    if gain != 1:
        a, b = gain.as_integer_ratio()
        mx, my, vx, vy, cov, unit = mx * b, my * a, vx * b**2, vy * a**2, cov * (a * b), unit * b
    c1 = (Fraction(data_range) * n * unit / 100) ** 2
    c2 = 9 * c1 * (1 if gaussian else Fraction(n - 1, n))

    def ratio(above, below, constant):
        top, bottom = constant.as_integer_ratio()
        return ((above * bottom + top) / (below * bottom + top)).astype(float)

    brightness = ratio(2 * mx * my, mx * mx + my * my, c1) if luminance else 1
    return brightness * ratio(2 * cov, vx + vy, c2)


def wholly_inside(mask, side):
    views = np.lib.stride_tricks.sliding_window_view(mask, (side,) * mask.ndim)
    return views.all(axis=tuple(range(mask.ndim, views.ndim)))


def ssim(x, y, data_range, gaussian, mask=None):
    if not data_range:
        return NO_VALUE
    values = ssim_map(x, y, data_range, gaussian)
    return average(values.flat if mask is None else values[wholly_inside(mask, 7 + 4 * gaussian)])


def less(image, level):
    values, unit = whole(image)
    return values * Fraction(1, unit) - level


def least_squares(x, y):
    """The two means, and the gain."""
    _, vy, cov = covariances(x, y)
    *sides, unit = whole(x, y)
    return *(Fraction(it.sum(), it.size * unit) for it in sides), vy and cov / vy


def si_ssim(x, y, data_range, gaussian, mask):
    if not spread(x[mask]):
        return NO_VALUE
    mean_x, mean_y, gain = least_squares(x[mask], y[mask])
    return ssim(less(x, mean_x), gain * less(y, mean_y), data_range, gaussian, mask)


def halved(plane):
    values, unit = whole(np.pad(plane, [(side % 2, 0) for side in plane.shape]))
    totals = values[::2, ::2] + values[1::2, ::2] + values[::2, 1::2] + values[1::2, 1::2]
    return (totals / (4 * unit)).astype(float)


def ms_ssim(x, y, data_range, _):
    if x.ndim == 3:
        return average([ms_ssim(*planes, data_range, _) for planes in zip(x, y, strict=True)])
    if not data_range:
        return NO_VALUE
    score = 1
    for scale, weight in enumerate(MS_WEIGHTS):
        score *= max(average(ssim_map(x, y, data_range, True, scale == 4).flat), 0) ** weight
        x, y = halved(x), halved(y)
    return score


def torchmetrics_ms_ssim(x, y, data_range, level_x, level_y, gain):
    """Of x - level_x and gain (y - level_y). The smaller scales are rounded before the gain."""
    # A power of two comes first, since float64 would round a very faint image to nothing.
    power = 2 ** max(int(gain).bit_length() - 100, 0)
    x, y, gain, score = less(x, level_x), less(y, level_y) * power, gain / Fraction(power), 1
    for scale, weight in enumerate(MS_WEIGHTS):
        if scale == 4:
            x, y = (np.pad(it, 5, "reflect") for it in (x, y))
        values = ssim_map(x, y, data_range, True, scale == 4, gain)
        score *= max(average(values.flat), 0) ** weight
        x, y = (halved(it[: len(it) // 2 * 2, : it.shape[1] // 2 * 2]) for it in (x, y))
    return score


def foreground(image):
    """What lies above the bin centre that leaves the least variance within the two classes."""
    values, _ = whole(image)
    low, width = values.min(), values.max() - values.min()
    if not width:
        return np.full(image.shape, low != 0)
    counts = np.bincount(np.minimum((values - low) * 256 // width, 255).astype(int).flat).tolist()
    n, s, q = (
        list(itertools.accumulate(count * at**power for at, count in enumerate(counts)))
        for power in range(3)
    )

    def within(at):
        return q[-1] - Fraction(s[at] ** 2, n[at]) - Fraction((s[-1] - s[at]) ** 2, n[-1] - n[at])

    return (values - low) * 512 > (2 * min(range(255), key=within) + 1) * width


def dice(x, y, *_):
    x, y = foreground(x), foreground(y)
    return 2 * (x & y).sum() / (x.sum() + y.sum()) if (x | y).any() else 1


def overlap(x, y, *_):
    x, y = foreground(x), foreground(y)
    return (x & y).sum() / x.sum() if x.any() else float(not y.any())


def snr(x, y, axis):
    x, y, _ = whole(x.reshape(len(x), -1), y.reshape(len(y), -1))
    return average(map(decibels, (x**2).sum(axis), ((x - y) ** 2).sum(axis)))


def over_frames_and_traces(metric, x, y, mask, data_range):
    frames = [it.reshape(len(it), -1) for it in (x, y, mask)]
    means = [
        average(
            metric(a[m], b[m], data_range, None) for a, b, m in zip(*rows, strict=True) if any(m)
        )
        for rows in (frames, [it.T for it in frames])
    ]
    return sum(means) / 2


def micro_ssim_of_planes(targets, predictions, masks=None, multiscale=False):
    """The score of each plane. None may be constant."""
    masks = [np.ones(it.shape, bool) for it in targets] if masks is None else masks
    x, y = (
        np.concatenate([plane[mask] for plane, mask in zip(side, masks, strict=True)])
        for side in (targets, predictions)
    )
    spreads = [[percentile(it, 100 - p) - percentile(it, p) for it in (x, y)] for p in (3, 0)]
    guess = next((a / b for a, b in spreads if a and b), 1)
    offsets = percentile(x, 3), percentile(y, 3)

    def to_float(values, factor, power):
        """Past 1e70 times the range, a window scores 0 whatever the exact figure."""
        top, bottom = (Fraction(factor)).as_integer_ratio()
        most = 10 ** (70 * power) * bottom
        return (np.clip(values * top, -most, most) / bottom).astype(float)

    def moments(plane_x, plane_y, mask, weights):
        """In units of the plane's range, after the offsets and the first guess at the gain."""
        a, b, unit = whole(plane_x, plane_y)
        *sums, n = window_moments(a, b, weights)
        mx, my, vx, vy, cov = (it[wholly_inside(mask, len(weights))] for it in sums)
        size = len(weights) ** 2
        one, sample = 1 / (spread(plane_x[mask]) * n * unit), Fraction(size, size - 1)
        mx, my = (
            to_float(m * level.denominator - level.numerator * n * unit, g / level.denominator, 1)
            for m, level, g in zip((mx, my), offsets, (one, one * guess), strict=True)
        )
        second = zip((vx, cov, vy), (1, guess, guess**2), (1, 1, 2), strict=True)
        return [mx, my, *(to_float(v, g * one**2 * sample, power) for v, g, power in second)]

    def score(found, octave):
        (mx, my, vx, cov, vy), g = found, 2.0**octave
        brightness = (2 * g * mx * my + 1e-4) / (mx**2 + (g * my) ** 2 + 1e-4)
        return np.mean(brightness * (2 * g * cov + 9e-4) / (vx + g * g * vy + 9e-4))

    planes = list(zip(targets, predictions, masks, strict=True))
    box = [moments(*own, BOX) for own in planes]
    box = [np.concatenate(own, axis=None) for own in zip(*box, strict=True)]
    octaves = np.linspace(-10, 10, 161)
    for _ in range(9):
        best = int(np.argmax([score(box, octave) for octave in octaves]))
        octaves = np.linspace(
            octaves[max(best - 1, 0)], octaves[min(best + 1, len(octaves) - 1)], 13
        )
    if multiscale:
        gain = guess * Fraction(2.0 ** octaves[6])
        return [torchmetrics_ms_ssim(a, b, spread(a), *offsets, gain) for a, b, _ in planes]
    return [score(moments(*own, BELL), octaves[6]) for own in planes]


def exact_from_shots(metric, shots, y, data_range="plane", volumetric=False, mask=True):
    """u_psnr or u_si_psnr of a plane or a stack. The shots lie along the first axis."""
    y = np.array(y, float).reshape(-1, *np.shape(y)[-2:])
    shots, count = np.array(shots, float).reshape(-1, *y.shape), len(shots)
    mask = np.broadcast_to(mask, y.shape) != 0
    shots, y, unit = whole(shots, y)

    def noise(own):
        """The mean variance over K, as half the mean squared difference of two shots."""
        squares = sum(((a - b) ** 2).sum() for a, b in itertools.combinations(own, 2))
        return Fraction(squares, count**2 * (count - 1) * own[0].size * unit**2)

    def score(own, y):
        m, y, n = own.sum(0) * Fraction(1, count * unit), y * Fraction(1, unit), y.size
        floor = noise(own) * Fraction(math.sqrt(2 * count / ((count - 1) * n)))
        peak = (spread(m) if data_range == "plane" else Fraction(data_range)) ** 2
        if metric == "u_psnr":
            return decibels(peak, max(((y - m) ** 2).sum() / n - noise(own), floor))
        vm, vy, cov = covariances(m, y)
        centred = noise(own * n - own.sum(1, keepdims=True)) / n**2
        error = max(vm - centred - (vy and cov**2 / vy), floor)
        return decibels(peak, error) if spread(m) else NO_VALUE

    images = [(shots, y, mask)] if volumetric else zip(shots.swapaxes(0, 1), y, mask, strict=True)
    return average(score(a[:, inside], b[inside]) for a, b, inside in images if inside.any())


def exact(metric, x, y, data_range="plane", ssim_window="box", volumetric=False, mask=True):
    """The score of a plane or a stack of planes, under the rules of the same names."""
    x, y = (np.array(it, float).reshape(-1, *np.shape(it)[-2:]) for it in (x, y))
    mask = np.broadcast_to(mask, x.shape) != 0
    if metric.startswith("micro_"):
        kept = [i for i, m in enumerate(mask) if spread(x[i][m]) and wholly_inside(m, 11).any()]
        planes = x[kept], y[kept], mask[kept]
        return average(micro_ssim_of_planes(*planes, "_ms_" in metric)) if kept else NO_VALUE
    if metric == "ri_ms_ssim":
        fit, planes = least_squares(x, y), zip(x, y, strict=True) if spread(x) else ()
        return average(torchmetrics_ms_ssim(a, b, spread(x), *fit) for a, b in planes)
    if metric.endswith("_snr"):
        axes = {"s_snr": [1], "t_snr": [0], "st_snr": [0, 1]}[metric]
        return np.mean([snr(x * mask, y * mask, axis) for axis in axes])

    def range_for(pixels):
        if isinstance(data_range, str):
            return spread(pixels if data_range == "plane" else x[mask])
        return spread(x[mask], data_range) if isinstance(data_range, list) else Fraction(data_range)

    if metric.startswith("st_"):
        return over_frames_and_traces(globals()[metric[3:]], x, y, mask, range_for(x[mask]))

    def score(a, b, inside):
        rules = range_for(a[inside]), ssim_window == "gaussian"
        if metric in ("ssim", "si_ssim"):
            return globals()[metric](a, b, *rules, inside)
        return globals()[metric](*((a, b) if inside.all() else (a[inside], b[inside])), *rules)

    images = [(x, y, mask)] if volumetric else zip(x, y, mask, strict=True)
    return average(score(*image) for image in images if image[2].any())
