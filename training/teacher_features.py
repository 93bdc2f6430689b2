"""What two large networks see in each training face. The teacher learns from these."""

import cv2
import numpy as np
import timm
import torch

from qualitylib.core.arrays import Array
from qualitylib.face.appearance import MAP_SIZE
from qualitylib.images.sampling import Pyramid, view_matrix
from qualitylib.models import litert
from qualitylib.models.onnx import session
from training import composites, crops
from training.datasets import SHARED, remembered

SIZE = 252  # 18 × 18 tokens
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
COMPOSITES = 1300


def normalised(rgb: Array) -> Array:
    return ((np.float32(rgb) / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)[None]


def plain_view(crop: crops.Crop, size: int = SIZE) -> Array:
    return cv2.warpAffine(crop.rgb, composites.framing(size), (size, size))


def tokens(views: list[Array]) -> Array:
    """DINOv2's patch features, count × 18 × 18 × 384."""
    torch.set_num_threads(1)
    kind = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    network = timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, img_size=SIZE)
    network.eval().to(kind)
    with torch.no_grad():
        seen = (network.forward_features(torch.from_numpy(normalised(v)).to(kind)) for v in views)
        return np.stack([each[0, 1:].half().reshape(18, 18, -1).numpy() for each in seen])


def parsing(crop: crops.Crop) -> Array:
    """Skin, clothes, hair and person, as maps in the plain view."""
    network = session(SHARED / "models" / "skin_clothes_hair.onnx")
    (maps,) = network.run(None, {network.get_inputs()[0].name: normalised(plain_view(crop, 512))})
    side = crops.SIZE * composites.VIEW_MARGIN / crops.MARGIN
    wide = view_matrix(np.full(2, (crops.SIZE - 1) / 2), side, 0, 144) + np.array(
        [[0, 0, 56], [0, 0, 0]]
    )
    (person,) = litert.run(
        "selfie_segmentation_landscape", Pyramid(crop.rgb).view(wide, (256, 144))
    )
    layers = [*maps[0], person[:, 56:200, 0]]
    return np.stack(
        [cv2.resize(m, (MAP_SIZE, MAP_SIZE), interpolation=cv2.INTER_AREA) for m in layers]
    )


def faces() -> list[crops.Crop]:
    """All but the expressions set, whose crops are too tight and grey to teach more."""
    return [crop for crop in crops.load()[0] if crop.row["set"] != "expressions"]


def pasted() -> list[tuple[int, composites.Pasted]]:
    """Occluders on faces that are known to be bare."""
    every, textures, random = faces(), crops.load()[1], np.random.default_rng(0)
    bare = [
        index
        for index, crop in enumerate(every)
        if crop.row["set"] == "london" or crop.row.get("occluder") == "none"
    ]
    made = []
    for index in random.choice(bare, COMPOSITES):
        marks = every[index].marks.transformed(composites.framing(SIZE))
        made.append((index, composites.occlude(plain_view(every[index]), marks, textures, random)))
    return made


def main() -> None:
    every = faces()
    remembered(
        "pasted_tokens", lambda: tokens([each.rgb for _, each in remembered("pasted", pasted)])
    )
    remembered("tokens", lambda: tokens([plain_view(crop) for crop in every]))
    remembered("parsing", lambda: np.stack([parsing(crop) for crop in every]))


if __name__ == "__main__":
    main()
