"""Files, bytes, arrays and PIL images become one upright sRGB array."""

import numpy as np

# Freeing one large block makes glibc keep later ones for reuse. Otherwise it maps fresh pages
# for each array of a few hundred kilobytes, which costs a tenth of an assessment's time.
np.empty(30 << 20, np.uint8)
