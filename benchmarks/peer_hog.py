"""The classical baseline for small images: scikit-image's HOG, and scikit-learn's SVC with its Gaussian kernel.

    peer_hog.py FOLDER      it holds train/<class>/ and test/<class>/

Describing and predicting use all cores; libsvm fits on one. Prints one JSON line, whose time leaves out starting.
"""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from joblib import Parallel, delayed
from skimage.feature import hog
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC


def describe(file):
    return hog(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE), pixels_per_cell=(4, 4), cells_per_block=(2, 2))


def side(folder):
    files = sorted(folder.glob("*/*"))
    return np.array(Parallel(-1)(map(delayed(describe), files))), [file.parent.name for file in files]


if __name__ == "__main__":
    start = time.perf_counter()
    train, (vectors, labels) = (side(Path(sys.argv[1], name)) for name in ("train", "test"))
    machine = SVC(C=10, cache_size=2000).fit(*train)
    parts = Parallel(-1, prefer="threads")(map(delayed(machine.predict), np.array_split(vectors, 64)))
    accuracy = 100 * balanced_accuracy_score(labels, np.concatenate(parts))
    print(json.dumps({"mean_class_accuracy": accuracy, "seconds": time.perf_counter() - start}))
