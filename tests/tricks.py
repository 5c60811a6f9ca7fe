"""Images made to cost a scorer its digits. A trick takes an image and a random generator."""

import numpy as np

from tests.helpers import images


def amount(random, least=0, most=30):
    return random.choice([-1, 1]) * 10.0 ** random.uniform(least, most)


def far_pixels(image, random):
    count = int(image.size ** random.random())
    values = amount(random) * (random.choice([-1, 1], count) if random.random() < 0.5 else 1)
    image.flat[random.choice(image.size, count, replace=False)] = values
    return image


def far_diagonal(image, random):
    """Where a scorer that samples a few pixels is likely to look."""
    (height, width), value = image.shape[-2:], amount(random)
    for quarter in range(random.integers(3), 4):
        image[..., height * quarter // 4, width * quarter // 4] = value
    return image


def block(image, random):
    """A step, if it reaches across the image."""
    ends = [sorted(random.integers(-side, 2 * side, 2).clip(0)) for side in image.shape]
    image[tuple(slice(start, stop + 1) for start, stop in ends)] += amount(random)
    return image


def ramp(image, random):
    along = np.indices(image.shape)[random.integers(image.ndim)]
    along = along / max(along.max(), 1)
    if random.random() < 0.5:
        return image + amount(random) * along
    return image * 10.0 ** (along * random.uniform(-320, 27))


def chequers(image, random):
    squares = (np.indices(image.shape) // 2 ** random.integers(4)).sum(axis=0)
    return image + amount(random) * (-1.0) ** squares


def scale(image, random):
    least, most = [(-323, 27), (-170, -155), (-323, -305), (-20, 27)][random.integers(4)]
    return image * amount(random, least, most)


def offset(image, random):
    return image + amount(random, 3, 19)


def blank(image, random):
    image[: random.integers(len(image)) + 1] = random.choice([0, amount(random, -30)])
    return image


TRICKS = (far_pixels, far_diagonal, block, ramp, chequers, scale, offset, blank)


def apply(image, recipe):
    """The image after each (trick, seed) in turn, kept within the limit on magnitude."""
    image = np.array(image, float)
    for trick, seed in recipe:
        image = trick(image, np.random.default_rng(seed)).clip(-1e30, 1e30)
    return image


def draw_recipe(random, most):
    tricks = random.choice(TRICKS, random.integers(1, most + 1))
    return [(trick, int(random.integers(2**32))) for trick in tricks]


def hostile_pair(shape, random):
    """A prediction with tricks in it, and half the time a target with some too."""
    noise = 10.0 ** random.uniform(-4, 2.5)
    x, y = images(*shape, seed=random.integers(99), noise=noise)
    if random.random() < 0.5:
        recipe = draw_recipe(random, 2)
        x = apply(x, recipe)
        if random.random() < 0.7:  # a prediction that follows the target there
            y = apply(y, recipe)
            if random.random() < 0.5:
                return x, y
    return x, apply(y, draw_recipe(random, 3))
