"""The kinds of array that pass between the steps, and the reuse of their memory."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Plane: TypeAlias = NDArray[Any]  # pixels, in the type that they came in
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

# Freeing one large block makes glibc keep and reuse all smaller ones (see M_MMAP_THRESHOLD in
# mallopt(3)). Otherwise every plane's buffers are fresh pages, which costs a fifth of a run.
np.empty(31 * 2**20, np.uint8)
