"""Random damage to batches of RGB in 0..1, count × 3 × height × width, on any device."""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import conv2d, interpolate, pad

from training.pretraining.layers import from_levels

_JPEG_BLOCK = 8
_TO_YCBCR = ((0.299, 0.587, 0.114), (-0.169, -0.331, 0.5), (0.5, -0.419, -0.081))
_FROM_YCBCR = ((1, 0, 1.402), (1, -0.344, -0.714), (1, 1.772, 0))
_YCBCR_COARSENESS = (1, 1.6, 1.6)


def uniform(count: int, low: float, high: float, channels: int = 1) -> Tensor:
    """A random number for each image, or each channel of it: count × channels × 1 × 1."""
    return low + (high - low) * torch.rand(count, channels, 1, 1)


def log_uniform(count: int, low: float, high: float) -> Tensor:
    """A random number for each image, whose logarithm is uniform."""
    return uniform(count, math.log(low), math.log(high)).exp()


def sometimes(share: float, change: Callable[[Tensor], Tensor], images: Tensor) -> Tensor:
    """Change a random share of the batch, and at least one image, in place."""
    count = max(1, round(share * len(images)))
    chosen = torch.randperm(len(images))[:count]
    images[chosen] = change(images[chosen])
    return images


def damage(images: Tensor, strength: float, occluders: Tensor | None = None) -> Tensor:
    """Any mix of cover, light, blur, noise and compression, in the order that a camera has them.

    Args:
        images: Stay as they are. Their sides are multiples of 8.
        strength: Scales all damage but cover; about 1.
        occluders: 8-bit RGBA layers of the images' size. Without them nothing is covered.
    """
    images = images.clone()
    if occluders is not None:
        images = sometimes(0.3, partial(cover, occluders=occluders), images)
    images = sometimes(0.35, partial(relight, strength=1.4 * strength), images)
    images = sometimes(0.45, partial(blur, max_sigma=4 * strength), images)
    images = sometimes(0.25, partial(add_noise, strength=strength), images)
    images = images.clamp(0, 1)
    images = sometimes(0.35, partial(compress, max_coarseness=4 * strength), images)
    return images.clamp(0, 1)


def cover(images: Tensor, occluders: Tensor) -> Tensor:
    """Lay a random occluder, darkened a little, over each image."""
    chosen = torch.randint(len(occluders), (len(images),))
    layers = from_levels(occluders[chosen])
    colours = layers[:, :3] * uniform(len(images), 0.6, 1)
    opacity = layers[:, 3:]
    return torch.lerp(images, colours, opacity)


def relight(images: Tensor, strength: float) -> Tensor:
    """Change saturation, exposure, colour cast, the light's evenness and gamma."""
    count = len(images)
    grey = images.mean(1, keepdim=True)
    saturation = uniform(count, 1 - strength, 1 + strength / 2).clamp(min=0)
    images = (grey + (images - grey) * saturation).clamp(0, 1)
    corners = torch.randn(count, 1, 2, 2)
    unevenness = interpolate(corners, images.shape[2:], mode="bilinear", align_corners=True)
    exposure = uniform(count, -0.9, 0.5)
    cast = uniform(count, -0.2, 0.2, channels=3)
    gain = (strength * (exposure + cast + 0.25 * unevenness)).exp()
    gamma = (strength * uniform(count, -0.5, 0.5)).exp()
    return (images**gamma * gain).clamp(0, 1)


def blur(images: Tensor, max_sigma: float) -> Tensor:
    """Blur with Gaussians that are nearly round, as defocus is, or drawn out, as motion is."""
    count = len(images)
    sigma_along = log_uniform(count, 0.6, max_sigma)
    is_defocus = uniform(count, 0, 1) < 0.5
    sigma_across = torch.where(is_defocus, 0.75 * sigma_along, 0.45)
    angle = uniform(count, 0, math.pi)

    radius = math.ceil(1.75 * max_sigma)
    columns = torch.arange(-radius, radius + 1.0)
    rows = columns[:, None]
    along = columns * angle.cos() + rows * angle.sin()
    across = columns * angle.sin() - rows * angle.cos()
    kernels = (-0.5 * ((along / sigma_along) ** 2 + (across / sigma_across) ** 2)).exp()
    kernels = kernels / kernels.sum((2, 3), keepdim=True)

    # With images in the place of channels, one grouped convolution gives each its own kernel.
    padded = pad(images, [radius] * 4, "replicate").transpose(0, 1).contiguous()
    return conv2d(padded, kernels, groups=count).transpose(0, 1)


def add_noise(images: Tensor, strength: float) -> Tensor:
    """Add Gaussian noise, most often faint."""
    deviation = strength * uniform(len(images), 0, 0.33) ** 2
    return images + deviation * torch.randn_like(images)


def compress(images: Tensor, max_coarseness: float) -> Tensor:
    """Quantise 8 × 8 cosine blocks as JPEG does, more coarsely for colour and for fine detail."""
    index = torch.arange(float(_JPEG_BLOCK))
    basis = ((2 * index + 1) * index[:, None] * math.pi / (2 * _JPEG_BLOCK)).cos() / 2
    basis[0] /= math.sqrt(2)

    by_frequency = 10 + 9 * (index + index[:, None])
    by_channel = torch.tensor(_YCBCR_COARSENESS).view(1, 3, 1, 1, 1, 1)
    by_image = log_uniform(len(images), 0.3, max_coarseness)[..., None, None]
    steps = by_frequency * by_channel / 255 * by_image

    ycbcr = _mix_channels(images, torch.tensor(_TO_YCBCR))
    blocks = ycbcr.unfold(2, _JPEG_BLOCK, _JPEG_BLOCK).unfold(3, _JPEG_BLOCK, _JPEG_BLOCK)
    coefficients = basis @ blocks @ basis.T
    quantised = (coefficients / steps).round() * steps
    blocks = basis.T @ quantised @ basis
    ycbcr = blocks.permute(0, 1, 2, 4, 3, 5).reshape(images.shape)
    return _mix_channels(ycbcr, torch.tensor(_FROM_YCBCR))


def _mix_channels(images: Tensor, matrix: Tensor) -> Tensor:
    return torch.einsum("dc,nchw->ndhw", matrix, images)
