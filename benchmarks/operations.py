"""The heavy operations, from C++, on data that is already on the device."""

from functools import partial

import baselines
import torch
from baselines import Operation
from native import Striate, model_of
from timing import Work, compare, require_agreement
from torch import Tensor

Times = tuple[float, dict[str, float]]


def filter_baselines(images: Tensor, taps: Tensor) -> dict[str, Work]:
    """`taps` with one axis are separable. Methods that would take minutes are left out."""
    size, taps = images.shape[-2:], taps.to(images.device)
    kernel = torch.outer(taps, taps) if taps.ndim == 1 else taps
    methods: dict[str, Operation] = {"torch.fft": baselines.torch_fft(kernel, size)}
    if taps.numel() <= 81:
        passes = (taps[:, None], taps[None]) if taps.ndim == 1 else (taps,)
        methods["conv2d"] = baselines.torch_conv(*passes)
    if not images.is_cuda:
        methods["SciPy"] = baselines.scipy_fft(kernel, size)
        methods["OpenCV"] = baselines.opencv(taps, images)
    return {name: partial(method, images) for name, method in methods.items()}


def center_surround(device: str, frames: int, size: int, radius: int, budget: float = 0.3) -> Times:
    images = torch.rand(frames, 1, size, size, device=device) - 0.5
    ours = Striate(model_of("disc_annulus", radius=radius), images)
    theirs = filter_baselines(images, baselines.disc_annulus(radius))
    return compare(f"{frames} × {size}², radius {radius}", ours.forward, theirs, budget)


def gaussian(device: str, frames: int, size: int, sigma: float) -> None:
    images = torch.rand(frames, 1, size, size, device=device)
    ours = Striate(model_of("gaussian", sigma=sigma), images)
    theirs = filter_baselines(images, baselines.gaussian(sigma))
    compare(f"Gaussian, {frames} × {size}², σ {sigma}", ours.forward, theirs)


def with_gradient(operation: Operation, ours: Striate, gradient: Tensor | None = None) -> Work:
    images = ours.stimulus.clone().requires_grad_()
    incoming = ours.response_gradient if gradient is None else gradient
    return lambda: torch.autograd.grad(operation(images), images, incoming)[0]


def filter_gradient(device: str, frames: int, size: int, radius: int) -> None:
    images = torch.rand(frames, 1, size, size, device=device)
    ours = Striate(model_of("disc_annulus", radius=radius), images, gradients=True)
    kernel = baselines.disc_annulus(radius).to(device).requires_grad_()
    leaves = (images.clone().requires_grad_(), kernel)

    def theirs() -> Tensor:
        response = baselines.torch_fft(kernel, (size, size))(leaves[0])
        return torch.autograd.grad(response, leaves, ours.response_gradient)[0]

    label = f"Filter and its gradients, {frames} × {size}², radius {radius}"
    compare(label, ours.forward_and_backward, {"torch.fft": theirs})


def prepare_bank(
    images: Tensor, stride: int, fast: bool = False, gradients: bool = False
) -> tuple[Striate, baselines.Bank]:
    ppd, gain = 32, 25
    ours = Striate(
        model_of("v1_bank", "zero", ppd, stride=stride, gain=gain), images, fast, gradients
    )
    cells = torch.tensor(ours.stage()["cells"], device=images.device)
    return ours, baselines.Bank(cells, ppd, stride, gain)


def bank(
    device: str, frames: int, size: int, stride: int, fast: bool = False, compiled: bool = False
) -> Times:
    images = 2 * torch.rand(frames, 3, size, size, device=device) - 1
    ours, theirs = prepare_bank(images, stride, fast)
    dtype = torch.float16 if fast else torch.float32
    methods: dict[str, Work] = {"published": partial(theirs.published, images)}
    for name, as_matrix in (("tuned conv2d", False), ("tuned matmul", True)):
        methods[name] = partial(theirs.tuned, images, as_matrix, dtype)
        if compiled:
            tuned = torch.compile(theirs.tuned, dynamic=False)
            methods[f"{name}, compiled"] = partial(tuned, images, as_matrix, dtype)

    def check(name: str, result: Tensor, own: Tensor) -> None:
        require_agreement(name, result, own if name == "published" else own[:, theirs.order])

    label = f"{frames} × {size}², stride {stride}" + (", fast" if fast else "")
    return compare(label, ours.forward, methods, 1.0, check)


def bank_gradient(device: str, frames: int, size: int, stride: int) -> None:
    images = 2 * torch.rand(frames, 3, size, size, device=device) - 1
    ours, theirs = prepare_bank(images, stride, gradients=True)
    tuned = partial(theirs.tuned, as_matrix=True, dtype=torch.float32)
    methods = {
        "published": with_gradient(theirs.published, ours),
        "tuned matmul": with_gradient(tuned, ours, ours.response_gradient[:, theirs.order]),
    }
    # TF32 moves a few simple cells across their threshold, and each changes the gradient whole.
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False):
        label = f"Bank and its gradient, {frames} × {size}², stride {stride}"
        compare(label, ours.forward_and_backward, methods)


def orientation(device: str, frames: int, size: int) -> None:
    images = torch.rand(frames, 1, size, size, device=device)
    compiled = torch.compile(baselines.orientation, dynamic=False)
    theirs: dict[str, Work] = {
        "eager": lambda: baselines.orientation(images)[0],
        "compiled": lambda: compiled(images)[0],
    }
    ours = Striate(model_of("orientation", angles=8), images)
    compare(f"Orientation bundle, {frames} × {size}²", ours.forward, theirs)


def noise(device: str, frames: int) -> None:
    rates = 5 * torch.rand(frames, 512, 32, 32, device=device)
    theirs: dict[str, Work] = {
        "eager": partial(baselines.neuronal_noise, rates),
        "compiled": partial(torch.compile(baselines.neuronal_noise, dynamic=False), rates),
    }

    def same_moments(name: str, result: Tensor, own: Tensor) -> None:
        require_agreement(name, *(torch.stack(torch.std_mean(x - rates)) for x in (result, own)))

    ours = Striate(model_of("noise"), rates)
    compare(f"Neuronal noise, {frames} × 512 × 32²", ours.forward, theirs, check=same_moments)
