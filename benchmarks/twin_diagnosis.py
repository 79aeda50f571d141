"""The four diagnosis papers' steps in plain PyTorch: the yardstick, and an independent check."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.twin_networks import NETWORKS, Perceptron


def _distances(x: Tensor) -> Tensor:
    norms = x.square().sum(1)
    return (norms[:, None] + norms - 2 * x @ x.T).clamp(min=0)


def _kernel(x: Tensor, bandwidth: Any = None) -> Tensor:
    distances = _distances(x)
    if bandwidth is None:
        bandwidth = distances.detach().sum() / (len(x) * (len(x) - 1))
    return sum(torch.exp(-distances / (bandwidth * 2.0**m)) for m in range(-2, 3))


def _mmd(kernel: Tensor) -> Tensor:
    n = len(kernel) // 2
    return kernel[:n, :n].mean() + kernel[n:, n:].mean() - 2 * kernel[:n, n:].mean()


def _lmmd(features: Tensor, labels: Tensor, probs: Tensor) -> Tensor:
    source, target = functional.one_hot(labels, probs.shape[1]).to(probs.dtype), probs.detach()
    shared = source.any(0) & functional.one_hot(target.argmax(1), probs.shape[1]).any(0)
    weights = torch.cat([source / source.sum(0).clamp(min=1), -target / target.sum(0)]) * shared
    return (weights * (_kernel(features) @ weights)).sum() / shared.sum().clamp(min=1)


class Twin(nn.Module):
    def __init__(self, config: Any, classes: int, device: str = "cpu", compiled: str = "") -> None:
        super().__init__()
        model, train = config.model, config.train
        self.method, self.weights = config.method, config.weights.to_dict()
        self.extractor = NETWORKS[model.extractor](model, config.data.window)
        width, hidden = self.extractor.width, [[scale] for scale in model.scales] or [[]]
        self.heads = nn.ModuleList(Perceptron([width, *h, classes], model.dropout) for h in hidden)
        if self.method != "dense_lmmd":
            sizes = [width, *model.discriminator, 1]
            self.discriminator = Perceptron(sizes, model.discriminator_dropout)
        self.register_buffer("class_weights", torch.ones(classes))
        self.register_buffer("strength", torch.ones(()))
        kind, options = {
            "sgd": (torch.optim.SGD, {"momentum": 0.9, "fused": True}),
            "adam": (torch.optim.Adam, {"fused": True}),
            "rmsprop": (torch.optim.RMSprop, {"foreach": True}),
        }[train.optimizer]
        rates = {"lr": train.learning_rate, "weight_decay": train.weight_decay}
        self.optimizer = kind(self.to(device).parameters(), **rates, **options)
        if compiled:
            self.compile(mode=compiled)

    def step(self, source: Tensor, labels: Tensor, target: Tensor) -> dict[str, Tensor]:
        self.optimizer.zero_grad()
        total, terms = self(source, labels, target)
        total.backward()
        self.optimizer.step()
        return terms

    def forward(self, source: Tensor, labels: Tensor, target: Tensor) -> tuple[Tensor, dict]:
        n, features = len(source), self.extractor(torch.cat([source, target]))
        of_source = self.class_weights[labels] / self.class_weights[labels].sum()
        each = (
            functional.cross_entropy(h(features[:n]), labels, reduction="none") for h in self.heads
        )
        terms = {"task": sum(each) @ of_source}
        probs = torch.stack([head(features, False) for head in self.heads]).mean(0).softmax(1)
        if self.method == "dcadc":
            terms["mmd"] = (features[:n].mean(0) - features[n:].mean(0)).square().sum()
            terms["bsp"] = torch.linalg.svdvals(features.view(2, n, -1))[:, 0].square().sum()
        if self.method in ("dcadc", "dense_lmmd"):
            terms["lmmd"] = _lmmd(features, labels, probs[n:])
        if self.method == "mscjacn":
            terms["jmmd"] = _mmd(_kernel(features) * torch.exp(-_distances(probs) / 1.68))
        if self.method == "dense_lmmd":
            terms["label_mmd"] = _mmd(_kernel(probs, 1.68))
        else:
            scale = self.weights["domain"] * self.strength
            turned = (1 + scale) * features.detach() - scale * features  # Gradient reversal.
            logits, of_target = (
                self.discriminator(turned)[:, 0],
                probs[n:].detach() @ self.class_weights,
            )
            sides = (
                functional.softplus(-logits[:n]) @ of_source,
                functional.softplus(logits[n:]) @ of_target,
            )
            terms["domain"] = (sides[0] + sides[1] / of_target.sum()) / 2
        factors = {"task": 1, "domain": 1, "bsp": self.weights["bsp"]}
        total = sum(
            value * (factors[name] if name in factors else self.weights[name] * self.strength)
            for name, value in terms.items()
        )
        return total, {name: value.detach() for name, value in terms.items()}
