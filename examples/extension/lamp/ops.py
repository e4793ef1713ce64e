"""The fakes of the operators in csrc/lamp.cpp, and an operator written in Python."""

import torch


@torch.library.register_fake("lamp::glow")
def glow_fake(image, gain=1.5, *, clamp=False):
    return torch.empty_like(image)


@torch.library.register_fake("lamp::dim_")
def dim_fake(image, steps):
    return None


@torch.library.custom_op("lamp::flicker", mutates_args=())
def flicker(image: torch.Tensor, times: int = 2) -> torch.Tensor:
    return torch.stack([torch.ops.lamp.glow(image, 1.0 + n % 2) for n in range(times)])


@flicker.register_fake
def flicker_fake(image, times=2):
    return image.new_empty((times, *image.shape))
