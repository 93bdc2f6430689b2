import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from qualitylib import ImageError
from qualitylib.images.colour import linear, luminance
from qualitylib.images.decode import load_image
from qualitylib.images.sampling import Pyramid, transform, view_matrix


def encoded(image, codec, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    buffer = io.BytesIO()
    image.save(buffer, codec, **options)
    return buffer.getvalue()


def difference(data, expected):
    return np.abs(load_image(data).rgb.astype(int) - expected)


@pytest.mark.parametrize("codec", ["PNG", "TIFF", "BMP", "JPEG2000", "WEBP", "PPM"])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_lossless_formats_give_the_same_pixels(collins, codec, mode):
    image = Image.fromarray(collins).convert(mode)
    data = encoded(image, codec, lossless=True)
    assert difference(data, np.asarray(image.convert("RGB"))).max() == 0


@pytest.mark.parametrize("mode", ["RGBA", "CMYK", "P", "LA", "1"])
def test_modes(collins, mode):
    image = Image.fromarray(collins).convert(mode)
    assert difference(encoded(image, "TIFF"), np.asarray(image.convert("RGB"))).max() == 0


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jp2"])
@pytest.mark.parametrize("grey", [False, True])
def test_sixteen_bits(collins, suffix, grey):
    plain = np.repeat(collins[..., 1:2], 3, axis=2) if grey else collins
    deep = plain.astype(np.uint16) * 257
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] if suffix == ".jp2" else []
    data = cv2.imencode(suffix, deep[..., 0] if grey else deep[..., ::-1], lossless)[1].tobytes()
    assert difference(data, plain).max() == 0


@pytest.mark.parametrize("codec", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize(("orientation", "quarters"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation(hopper, codec, orientation, quarters):
    upright, exif = hopper[100:260, 150:370], Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encoded(np.rot90(upright, quarters), codec, exif=exif.tobytes(), **_fine(codec))
    assert difference(data, upright).mean() < 4
    assert difference(Image.open(io.BytesIO(data)), upright).mean() < 4


def _fine(codec):
    return {} if codec == "TIFF" else {"quality": 95}


def test_colour_profile_is_applied(collins):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # A profile whose red and blue primaries have changed places.
    swapped = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    assert difference(encoded(collins[..., ::-1], "PNG", icc_profile=swapped), collins).max() <= 1
    assert difference(encoded(collins, "PNG", icc_profile=srgb), collins).max() == 0


def test_transparency_shows_white():
    assert (load_image(encoded(np.zeros((4, 4, 4), np.uint8), "PNG")).rgb == 255).all()


@pytest.mark.parametrize("codec", ["JPEG", "PNG", "TIFF", "BMP", "JPEG2000", "WEBP", "HEIF"])
def test_truncated_files_are_refused(collins, codec):
    data = encoded(collins[:200, :200], codec)
    with pytest.raises(ImageError, match=r"truncated|damaged"):
        load_image(data[: len(data) * 2 // 3])


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_001, 60_000])
def test_huge_images_are_refused_from_their_header(side):
    data = bytearray(encoded(np.zeros((4, 4), np.uint8), "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(ImageError, match="100 megapixels"):
        load_image(bytes(data))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not a JPEG"),
        ("nowhere.jpg", "No such file"),
        (np.zeros((3, 50, 50), np.uint8), "shape"),
        (np.zeros((0, 5, 3), np.uint8), "no pixels"),
        (np.full((5, 5, 3), 200.0), "no known scale"),
    ],
)
def test_errors_name_their_cause(source, cause):
    with pytest.raises(ImageError, match=cause):
        load_image(source)


def test_luminance_follows_the_definition():
    rgb = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    exact = 255 * linear(rgb / 255) @ [0.2126, 0.7152, 0.0722]
    assert np.abs(luminance(rgb) - exact).max() <= 0.5001
    greys = np.repeat(np.uint8([[89, 90, 251, 252]])[..., None], 3, axis=2)
    assert luminance(greys).tolist() == [[25, 26, 246, 248]]


@pytest.mark.parametrize("side", [300, 700, 1900])
def test_views_put_points_where_the_matrix_says(side):
    image = np.zeros((1001, 803, 3), np.uint8)
    cv2.circle(image, (430, 520), 40, (255, 255, 255), -1)
    matrix = view_matrix((400, 500), side, 0.4, 192, mirror=True)
    moments = cv2.moments(Pyramid(image).view(matrix, (192, 192))[..., 0])
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    assert centre == pytest.approx(transform(matrix, np.array([430, 520])), abs=0.05)
