"""Names for the NumPy array types."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""An RGB image, (height, width, 3)."""


Floats = NDArray[np.float32]
"""An array in single precision, as embeddings are."""


Doubles = NDArray[np.float64]
"""An array in double precision."""


Flags = NDArray[np.bool_]
"""An array of booleans."""
