"""Generated pictures for the percept tests: patterned discs on a backdrop, as in figure 3.2 of Parrish 2010."""

import cv2
import numpy as np

from helpers import save
from sorf.core.arrays import offsets_of
from sorf.core.points import Features, Words
from sorf.percepts.corpus import Corpus

RADIUS = 26
_COLOURS = {
    "sign": ((200, 30, 30), (245, 245, 245)),
    "bush": ((30, 140, 40), (230, 220, 40)),
    "ball": ((40, 60, 210), (240, 150, 220)),
}
PAIR = {"sign": (45, 50), "bush": (145, 75)}  # the centres in a probe of 192 × 128


def picture(things, seed, size=(96, 96)):
    """RGB pixels with each of `things`, a mapping of names to centres."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[: size[1], : size[0]]
    pixels = np.full((*x.shape, 3), 110.0)
    for name, (centre_x, centre_y) in things.items():
        pattern = cv2.GaussianBlur(rng.normal(size=x.shape), (0, 0), 2.5) > 0
        inside = np.hypot(x - centre_x, y - centre_y) < RADIUS
        pixels[inside] = np.array(_COLOURS[name])[pattern[inside].astype(int)]
    return (pixels + rng.normal(0, 2, pixels.shape)).clip(0, 255).astype(np.uint8)


def view(name, number):
    seed = [list(_COLOURS).index(name), number]
    return picture({name: np.random.default_rng(seed).integers(42, 55, 2)}, seed)


def probe(things=PAIR, seed=99):
    return picture(things, seed, (192, 128))


def save_views(folder, names=("sign", "bush"), count=6):
    return [save(folder / f"{name}{number}.png", view(name, number)) for name in names for number in range(count)]


def words_of(images, size, sides=(192, 192)):
    """Words from a list of (x, y, word) for each image."""
    points = np.array([point for image in images for point in image], np.float32).reshape(-1, 3)
    frames = np.tile(np.float32([0, 0, *sides]), (len(images), 1))
    features = Features(offsets_of([*map(len, images)]), frames, points[:, :2], np.empty((len(points), 0), np.uint8))
    return Words(features, points[:, 2:].astype(np.int32), size)


def corpus_of(counts):
    """A corpus with a given (images, terms) matrix of counts."""
    images = [[(96, 96, term) for term in np.repeat(np.arange(len(row)), row)] for row in counts]
    return Corpus.of([[words_of(images, len(counts[0]))]])
