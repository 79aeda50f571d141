"""MCD_OC's iteration in plain PyTorch: the yardstick for speed, and an independent check."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class Extractor(nn.Module):
    def __init__(
        self,
        bins: int,
        filters: Sequence[int],
        kernels: Sequence[int],
        pools: Sequence[int],
        hidden: int,
    ) -> None:
        super().__init__()
        self.convs = nn.ModuleList(
            nn.Conv1d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
            for inputs, outputs, kernel in zip((1, *filters), filters, kernels, strict=False)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(outputs) for outputs in filters)
        self.pools = pools
        for pool in pools:
            bins //= pool
        self.gru = nn.GRU(bins * filters[-1], hidden, batch_first=True)

    def forward(self, spectra: Tensor, track: bool) -> Tensor:
        """Features by batch statistics; `track` also updates the running statistics."""
        batch, history, bins = spectra.shape
        x = spectra.reshape(batch * history, 1, bins)
        for conv, norm, pool in zip(self.convs, self.norms, self.pools, strict=True):
            running = (norm.running_mean, norm.running_var) if track else (None, None)
            x = functional.batch_norm(conv(x), *running, norm.weight, norm.bias, training=True)
            x = functional.max_pool1d(x, pool).relu()  # Same result as ReLU first, on less data.
        _, last = self.gru(x.transpose(1, 2).reshape(batch, history, -1))
        return last[0]


class Head(nn.Module):
    def __init__(self, inputs: int, widths: Sequence[int], dropout: float) -> None:
        super().__init__()
        sizes = zip((inputs, *widths), (*widths, 1), strict=True)
        self.layers = nn.ModuleList(nn.Linear(*size) for size in sizes)
        self.dropout = dropout

    def forward(self, x: Tensor, dropout: bool) -> Tensor:
        for layer in self.layers[:-1]:
            x = functional.dropout(layer(x), self.dropout, dropout)
        return self.layers[-1](x)[:, 0]


class Twin:
    def __init__(self, config: Any, bins: int, device: str = "cpu", compiled: bool = False) -> None:
        model, self.weights = config.model, config.weights
        self.extractor = Extractor(bins, model.filters, model.kernels, model.pools, model.hidden)
        self.heads = nn.ModuleList(Head(model.hidden, model.head, model.dropout) for _ in range(2))
        self.optimizers = {
            part: torch.optim.Adam(
                module.to(device).parameters(),
                config.train.learning_rate,
                fused=True,
                capturable=device == "cuda",
            )
            for part, module in {"extractor": self.extractor, "heads": self.heads}.items()
        }
        if compiled:
            for module in (self.extractor, *self.heads):
                module.compile()

    def step(self, source: Tensor, labels: Tensor, target: Tensor) -> dict[str, Tensor]:
        task = self._task(self.extractor(source, True), labels)
        self._descend(task, "extractor", "heads")

        with torch.no_grad():
            kept = self.extractor(source, False)
        features = self.extractor(target, True)  # One pass serves updates 2 and 3.
        apart = self.weights.head_discrepancy * self._discrepancy(features.detach())
        self._descend(self._task(kept, labels) - apart, "heads")

        discrepancy = self._discrepancy(features)
        half, units = len(features) // 2, functional.normalize(features)
        orthogonality = (units[:half] @ units[half:].T).mean()
        loss = self.weights.feature_discrepancy * discrepancy
        self._descend(loss + self.weights.orthogonality * orthogonality, "extractor")
        return {"task": task, "discrepancy": discrepancy, "orthogonality": orthogonality}

    def _task(self, features: Tensor, labels: Tensor) -> Tensor:
        first, second = (functional.mse_loss(head(features, True), labels) for head in self.heads)
        return first + second

    def _discrepancy(self, features: Tensor) -> Tensor:
        return functional.mse_loss(*(head(features, False).sigmoid() for head in self.heads))

    def _descend(self, loss: Tensor, *parts: str) -> None:
        optimizers = [self.optimizers[part] for part in parts]
        for optimizer in optimizers:
            optimizer.zero_grad()
        loss.backward(inputs=[p for o in optimizers for p in o.param_groups[0]["params"]])
        for optimizer in optimizers:
            optimizer.step()
