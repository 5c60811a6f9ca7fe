import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from denoise_score.errors import RefusedError, damaged
from denoise_score.images.blocks import forget_decoded, recent_of_many


def test_a_waiting_thread_decodes_the_next_block_and_keeps_its_fault_for_later():
    started, decoded = [threading.Event(), threading.Event()], []

    def decode(index):
        decoded.append(index)
        started[index].set()
        if index:
            raise damaged("the second block")
        assert started[1].wait(5)
        return np.ones(3)

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(recent_of_many, decode, 0, 2)
        started[0].wait()
        assert recent_of_many(decode, 0, 2) is first.result()
    with pytest.raises(RefusedError, match="the second block"):
        recent_of_many(decode, 1, 2)
    assert decoded == [0, 1]
    forget_decoded()
