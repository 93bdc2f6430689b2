"""The layout of the arrays that `prepare` writes and the recipes read.

crops: 8-bit RGB, count × 128 × 128 × 3, in the ArcFace alignment with a margin.
people: For each crop a person's name, `NEWS_NAME` or `STRANGER_NAME`.
layers: Occluders in 8-bit RGBA, count × 112 × 112 × 4, placed for an aligned face.
scenes: 8-bit RGB, count × 448 × 448 × 3.
labels: For each scene 20 rows of six points (x, y), the face's side and its kind.
"""

from qualitylib.face.arcface import SIZE

ALIGNED_SIDE = SIZE[0]
CROP_MARGIN = 8
CROP_SIDE = ALIGNED_SIDE + 2 * CROP_MARGIN

NEWS_NAME = "!"  # unnamed, in a news photograph, and perhaps in several
STRANGER_NAME = ""  # unnamed, and taken to be seen only once

SCENE_SIDE = 448
MAX_SCENE_FACES = 20

# A label's columns. The points are the box's centre, the eyes, the nose tip and the mouth corners.
POINT_COUNT = 6
SIDE_COLUMN = 12
KIND_COLUMN = 13
LABEL_COLUMNS = 14

# A label's kinds, each teaching more than the one before.
EMPTY = 0
IGNORED = 1  # perhaps a face: neither finding nor missing it is wrong
BOX_ONLY = 2
FULL = 3
