"""The same models as a competent user of PyTorch, SciPy or OpenCV would write them."""

import ctypes
import math
from collections.abc import Callable, Sequence

import numpy as np
import scipy.fft
import torch
from torch import Tensor
from torch.nn import functional

Operation = Callable[[Tensor], Tensor]


def keep_freed_memory() -> None:
    """Otherwise each large temporary array gets fresh pages, and the baselines time page faults."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(mmap_max, 0)
    libc.mallopt(trim_threshold, -1)


def disc_annulus(radius: float) -> Tensor:
    """The balanced kernel, from each pixel's area inside the two circles."""
    reach = math.ceil(radius - 0.5)
    edges = torch.arange(-reach - 0.5, reach + 1, dtype=torch.float64)

    def coverage(r: float) -> Tensor:
        def under_arc(t: Tensor) -> Tensor:
            return (
                t * (r * r - t * t).clamp(min=0).sqrt() + r * r * (t / r).clamp(max=1).asin()
            ) / 2

        x, y = edges.abs().clamp(max=r)[None], edges.abs().clamp(max=r)[:, None]
        corner = torch.minimum(x, (r * r - y * y).clamp(min=0).sqrt())
        area = (
            (y * corner + under_arc(x) - under_arc(corner)) * edges.sign() * edges.sign()[:, None]
        )
        return area.diff(dim=0).diff(dim=1)

    return (2 * coverage(radius / math.sqrt(2)) - coverage(radius)).float()


def gaussian(sigma: float) -> Tensor:
    """One axis of it. Four sigma is the usual cut, and spares the baseline work."""
    reach = math.ceil(4 * sigma)
    taps = torch.exp(-((torch.arange(-reach, reach + 1) / sigma) ** 2) / 2)
    return taps / taps.sum()


def mirror(images: Tensor, reach: int) -> Tensor:
    """PyTorch's own reflection does not repeat the edge pixel."""
    for axis in (-1, -2):
        length = images.shape[axis]
        if reach <= length:
            before = images.narrow(axis, 0, reach).flip(axis)
            after = images.narrow(axis, length - reach, reach).flip(axis)
            images = torch.cat([before, images, after], axis)
        else:
            index = torch.from_numpy(np.pad(np.arange(length), reach, "symmetric"))
            images = images.index_select(axis, index.to(images.device))
    return images


def torch_fft(kernel: Tensor, size: Sequence[int]) -> Operation:
    reach = len(kernel) // 2
    shape = [scipy.fft.next_fast_len(side + 2 * reach, real=True) for side in size]
    spectrum = torch.fft.rfft2(kernel, shape).conj().resolve_conj()

    def apply(images: Tensor) -> Tensor:
        product = torch.fft.rfft2(mirror(images, reach), shape) * spectrum
        result: Tensor = torch.fft.irfft2(product, shape)
        return result[..., : size[0], : size[1]]

    return apply


def torch_conv(*kernels: Tensor) -> Operation:
    """One kernel, or a column and a row."""

    def apply(images: Tensor) -> Tensor:
        images = mirror(images, len(kernels[0]) // 2)
        for kernel in kernels:
            images = functional.conv2d(images, kernel[None, None])
        return images

    return apply


def scipy_fft(kernel: Tensor, size: Sequence[int]) -> Operation:
    reach = len(kernel) // 2
    shape = [scipy.fft.next_fast_len(side + 2 * reach, real=True) for side in size]
    spectrum = scipy.fft.rfft2(kernel.numpy(), shape).conj()

    def apply(images: Tensor) -> Tensor:
        padded = np.pad(
            images.numpy(), [(0, 0), (0, 0), (reach, reach), (reach, reach)], "symmetric"
        )
        with scipy.fft.set_workers(torch.get_num_threads()):
            result = scipy.fft.irfft2(scipy.fft.rfft2(padded, shape) * spectrum, shape)
        return torch.from_numpy(result[..., : size[0], : size[1]])

    return apply


def opencv(kernel: Tensor, like: Tensor) -> Operation:
    """A kernel with one axis is separable."""
    import cv2  # a GPU run does not need it

    taps, result = kernel.numpy(), torch.empty_like(like)

    def apply(images: Tensor) -> Tensor:
        for image, out in zip(images.numpy()[:, 0], result.numpy()[:, 0], strict=True):
            if taps.ndim == 1:
                cv2.sepFilter2D(image, -1, taps, taps, out, borderType=cv2.BORDER_REFLECT)
            else:
                cv2.filter2D(image, -1, taps, out, borderType=cv2.BORDER_REFLECT)
        return result

    return apply


def orientation(images: Tensor, angles: int = 8, ppd: float = 1) -> tuple[Tensor, ...]:
    """Z(θ)F, Θ, the slope and the curvature, by the same differences as Striate's."""
    f = mirror(images, 1)

    def first(values: Tensor, axis: int) -> Tensor:
        length = values.shape[axis] - 2
        return (values.narrow(axis, 2, length) - values.narrow(axis, 0, length)) * (ppd / 2)

    def three(values: Tensor, axis: int, middle: float, scale: float) -> Tensor:
        a, b, c = (values.narrow(axis, i, values.shape[axis] - 2) for i in range(3))
        return (a + middle * b + c) * scale

    fx, fy = three(first(f, -1), -2, 4, 1 / 6), three(first(f, -2), -1, 4, -1 / 6)
    fxx = three(three(f, -1, -2, ppd**2), -2, 10, 1 / 12)
    fyy = three(three(f, -2, -2, ppd**2), -1, 10, 1 / 12)
    fxy = -first(first(f, -1), -2)
    theta = torch.arange(angles, device=f.device)[:, None, None] * (2 * math.pi / angles)
    slope = (fx * fx + fy * fy).sqrt()
    curvature = -(fy * fy * fxx - 2 * fx * fy * fxy + fx * fx * fyy) / slope**3
    regular = slope > 1e-6
    return (
        theta.cos() * fy - theta.sin() * fx,
        torch.atan2(-fx, fy).where(regular, math.nan),
        slope,
        curvature.where(regular, math.nan),
    )


def neuronal_noise(rates: Tensor, scale: float = 0.35, level: float = 0.07) -> Tensor:
    spread = ((scale * rates + level).relu() + 1e-4).sqrt() / scale
    return (rates + torch.randn_like(rates) * spread).relu()


class Bank:
    """The V1 bank, from rows of frequency, sigmas, orientation, phase and input channel."""

    def __init__(self, cells: Tensor, ppd: float, stride: int, gain: float, size: int = 25) -> None:
        frequency, across, along, angle, phase, channel = cells.T[..., None, None]
        x = (torch.arange(size, device=cells.device) - size // 2) / ppd
        y = -x[:, None]
        u, v = y * angle.cos() - x * angle.sin(), x * angle.cos() + y * angle.sin()
        envelope = torch.exp(-((u / across) ** 2 + (v / along) ** 2) / 2)
        envelope /= 2 * math.pi * across * along * ppd**2
        carrier = 2 * math.pi * frequency * u + phase
        q0, q1 = envelope * carrier.cos(), envelope * carrier.sin()
        self.size, self.stride, self.gain, self.simple = size, stride, gain, len(cells) // 2

        channel = channel.flatten().long()
        planes = functional.one_hot(channel, 3)[..., None, None]
        self.dense = [q[:, None] * planes for q in (q0, q1)]

        # For each plane: its simple cells, then its complex cells' q0, then their q1.
        simple = torch.arange(len(cells), device=cells.device) < self.simple
        self.groups = [((channel == c) & simple, (channel == c) & ~simple) for c in range(3)]
        scale = gain / math.sqrt(2)
        self.filters = [
            torch.cat([gain * q0[s], scale * q0[c], scale * q1[c]]) for s, c in self.groups
        ]
        self.counts = [[int(s.sum()), int(c.sum()), int(c.sum())] for s, c in self.groups]
        self.order = torch.cat([mask.nonzero()[:, 0] for group in self.groups for mask in group])

    def published(self, images: Tensor) -> Tensor:
        """Two dense convolutions, as the VOneBlock has them."""
        q0, q1 = (
            functional.conv2d(images, q, stride=self.stride, padding=self.size // 2)
            for q in self.dense
        )
        energy = (q0[:, self.simple :] ** 2 + q1[:, self.simple :] ** 2).sqrt() / math.sqrt(2)
        return self.gain * torch.cat([q0[:, : self.simple].relu(), energy], 1)

    def tuned(self, images: Tensor, as_matrix: bool, dtype: torch.dtype) -> Tensor:
        """Only the needed products. The cells come out in `order`, which saves a gather."""
        images, parts = images.to(dtype), []
        padding, side = self.size // 2, -(-images.shape[-1] // self.stride)
        for plane, (filters, counts) in enumerate(zip(self.filters, self.counts, strict=True)):
            image, weights = images[:, plane : plane + 1], filters.to(dtype)
            if as_matrix:
                patches = functional.unfold(image, self.size, padding=padding, stride=self.stride)
                linear = (weights.flatten(1) @ patches).unflatten(2, (side, side))
            else:
                linear = functional.conv2d(image, weights[:, None], None, self.stride, padding)
            simple, q0, q1 = linear.float().split(counts, 1)
            parts += [simple.relu(), (q0 * q0 + q1 * q1).sqrt()]
        return torch.cat(parts, 1)
