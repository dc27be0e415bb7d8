"""VLFeat's dense SIFT, VLAD and Fisher encoders, through its C library (Debian's libvlfeat-dev)."""

import ctypes

import numpy as np
from peer_baseline import DsiftFilter

library = ctypes.CDLL("libvl.so.1")
library.vl_dsift_new_basic.restype = ctypes.POINTER(DsiftFilter)
library.vl_set_num_threads(ctypes.c_uint64(1))

_FLOAT = 1
_VLAD_NORMALIZE_COMPONENTS, _VLAD_SQUARE_ROOT = 1, 2
_FISHER_IMPROVED = 3


def _arguments(*values):
    return [
        value.ctypes.data_as(ctypes.c_void_p) if isinstance(value, np.ndarray) else ctypes.c_uint64(value)
        for value in values
    ]


def dense_sift(grey, patch, step):
    """With the flat window, which is VLFeat's fast one."""
    image = grey.astype(np.float32)
    dsift = library.vl_dsift_new_basic(image.shape[1], image.shape[0], step, patch // 4)
    dsift.contents.flat_window = 1
    library.vl_dsift_process(dsift, *_arguments(image))
    descriptors = np.ctypeslib.as_array(dsift.contents.descriptors, (dsift.contents.count, 128)).copy()
    library.vl_dsift_delete(dsift)
    return descriptors


def vlad(points, means):
    """The words are found with BLAS, which is faster than VLFeat's own search."""
    assignments = np.zeros((len(points), len(means)), np.float32)
    assignments[np.arange(len(points)), (points @ means.T - np.square(means).sum(axis=1) / 2).argmax(axis=1)] = 1
    encoding, flags = np.empty(means.size, np.float32), _VLAD_NORMALIZE_COMPONENTS | _VLAD_SQUARE_ROOT
    library.vl_vlad_encode(
        *_arguments(encoding, _FLOAT, means, *means.shape[::-1], points, len(points), assignments, flags)
    )
    return encoding


def fisher(points, means, variances, priors):
    encoding = np.empty(2 * means.size, np.float32)
    model = means, *means.shape[::-1], variances, priors
    library.vl_fisher_encode(*_arguments(encoding, _FLOAT, *model, points, len(points), _FISHER_IMPROVED))
    return encoding
