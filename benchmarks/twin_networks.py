"""The four diagnosis networks in plain PyTorch. Layers carry the names that Flax gives ours."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class Network(nn.Module):
    def add(self, kind: str, layer: nn.Module) -> Any:
        self.add_module(f"{kind}_{sum(name.startswith(kind) for name in self._modules)}", layer)
        return layer


class Block(nn.Module):
    def __init__(self, inputs: int, filters: int, kernel: int, pool: int = 1, stride: int = 1):
        super().__init__()
        self.kernel = nn.Conv1d(inputs, filters, kernel, stride, (kernel - stride) // 2, bias=False)
        self.norm, self.pool = nn.BatchNorm1d(filters), pool

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(self.kernel(x))
        # The same result as ReLU first, on less data.
        return (functional.max_pool1d(x, self.pool) if self.pool > 1 else x).relu()


class DoubleBlock(nn.Module):
    def __init__(self, inputs: int, filters: int, kernel: int) -> None:
        super().__init__()
        self.kernel = nn.Conv2d(inputs, filters, kernel, padding=kernel // 2, bias=False)
        self.second = nn.Conv2d(filters, filters, 2, 2, bias=False)
        self.norm = nn.BatchNorm2d(filters)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.second(self.kernel(x))).relu()


class FusionBlock(nn.Module):
    def __init__(self, filters: int) -> None:
        super().__init__()
        self.kernel_7, self.kernel_15, self.kernel_31 = (
            nn.Conv1d(1, filters, size, padding=size // 2, bias=False) for size in (7, 15, 31)
        )
        self.norm = nn.BatchNorm1d(3 * filters)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(
            torch.cat([self.kernel_7(x), self.kernel_15(x), self.kernel_31(x)], 1)
        ).relu()


class CBAM(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = math.ceil(channels / 4)
        self.Dense_0, self.Dense_1 = nn.Linear(channels, narrow), nn.Linear(narrow, channels)
        self.kernel = nn.Conv1d(2, 1, 7, padding=3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        both = self.Dense_1(self.Dense_0(torch.stack([x.mean(2), x.amax(2)])).relu())
        x = x * both.sum(0).sigmoid()[..., None]
        return x * self.kernel(torch.stack([x.mean(1), x.amax(1)], 1)).sigmoid()


class Perceptron(Network):
    def __init__(self, sizes: Sequence[int], dropout: float) -> None:
        super().__init__()
        pairs = itertools.pairwise(sizes)
        self.layers, self.dropout = [self.add("Dense", nn.Linear(*pair)) for pair in pairs], dropout

    def forward(self, x: Tensor, dropout: bool = True) -> Tensor:
        for layer in self.layers[:-1]:
            x = functional.dropout(layer(x).relu(), self.dropout, dropout)
        return self.layers[-1](x)


def _scaled(model: Any, *filters: int) -> list[int]:
    return [math.ceil(model.width * count) for count in filters]


class DoubleConv(Network):
    def __init__(self, model: Any, window: int) -> None:
        super().__init__()
        filters = _scaled(model, 32, 64, 128, 256)
        sizes = zip([1, *filters], filters, (5, 3, 3, 3), strict=False)
        self.blocks, self.width = (
            [self.add("DoubleBlock", DoubleBlock(*s)) for s in sizes],
            filters[-1],
        )
        self.to(memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> Tensor:
        for block in self.blocks:
            x = block(x)
        return x.mean((2, 3))


class MultiScale(Network):
    def __init__(self, model: Any, window: int) -> None:
        super().__init__()
        branch, *filters = _scaled(model, 16, 16, 32, 64, 128)
        sizes = zip(
            [3 * branch, *filters], filters, (3,) * 4, (2, 2, 2, window // 32), strict=False
        )
        self.blocks = [self.add("FusionBlock", FusionBlock(branch))]
        self.blocks += [self.add("ConvBlock", Block(*size)) for size in sizes]
        self.Dense_0, self.Dense_1, self.width = (
            nn.Linear(4 * filters[-1], 256),
            nn.Linear(256, 256),
            256,
        )

    def forward(self, x: Tensor) -> Tensor:
        for block in self.blocks:
            x = block(x)
        return self.Dense_1(self.Dense_0(x.mT.flatten(1)).relu()).relu()


class DenseNet(Network):
    def __init__(self, model: Any, window: int) -> None:
        super().__init__()
        channels = growth = _scaled(model, 16)[0]
        self.stages = [[self.add("ConvBlock", Block(1, growth, 6, stride=2))]]
        for _ in range(2):
            layers = [
                self.add("ConvBlock", Block(channels + i * growth, growth, 3)) for i in range(4)
            ]
            wide, channels = channels + 4 * growth, (channels + 4 * growth) // 2
            self.stages.append([*layers, self.add("ConvBlock", Block(wide, channels, 1))])
        self.CBAM_0, self.Dense_0, self.width = (
            CBAM(channels),
            nn.Linear(window // 32 * channels, 256),
            256,
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.stages[0][0](x)
        for *layers, transition in self.stages[1:]:
            for layer in layers:
                x = torch.cat([x, layer(x)], 1)
            x = functional.avg_pool1d(transition(x), 4)
        return self.Dense_0(self.CBAM_0(x).mT.flatten(1)).relu()


class WideKernel(Network):
    def __init__(self, model: Any, window: int) -> None:
        super().__init__()
        filters = _scaled(model, 32, 64, 128, 256, 512)
        blocks = [Block(1, filters[0], 64, 2, 16)]
        blocks += [Block(a, b, 3, 2) for a, b in itertools.pairwise(filters)]
        self.blocks = [self.add("ConvBlock", block) for block in blocks]
        self.dropout, self.width = model.dropout, filters[-1]

    def forward(self, x: Tensor) -> Tensor:
        for block in self.blocks:
            x = block(x)
        return functional.dropout(x.mean(2), self.dropout)


NETWORKS = {
    "double_conv": DoubleConv,
    "multi_scale": MultiScale,
    "densenet": DenseNet,
    "wide_kernel": WideKernel,
}
