"""Files, URLs, bytes, arrays and PIL images become one upright sRGB array."""
