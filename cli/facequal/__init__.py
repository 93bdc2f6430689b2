"""The `facequal` command. Commands import the library when they run, so help is quick."""

import os
import warnings

# One thread a process: batches use the cores through worker processes.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
# Pillow warns of large images, which the library limits itself, and of odd metadata.
warnings.filterwarnings("ignore", module="PIL")
