import numba
import numpy as np
import pytest

from sorf.core._vectors.lanes import load, store


@pytest.mark.parametrize("first", [-1, 5])
def test_bounds_checks_cover_vector_loads(first, monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    move = numba.njit(lambda values, at: store(values, 0, load(values, at, 4)))
    values = np.arange(8, dtype=np.float32)
    move(values, 4)
    assert values.tolist() == [4, 5, 6, 7] * 2
    with pytest.raises(IndexError):
        move(values, first)
