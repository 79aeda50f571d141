"""The four diagnosis papers' steps in plain PyTorch: the yardstick, and an independent check."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks import twin_losses
from benchmarks.twin_networks import NETWORKS, Perceptron

FLOOR = 0.02  # MWSAN's least class weight. It has no effect where all classes weigh the same.


class Twin(nn.Module):
    def __init__(
        self, config: Any, classes: int, device: str = "cpu", compiled: bool = False
    ) -> None:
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
        on_gpu = device == "cuda"
        kind, options = {
            "sgd": (torch.optim.SGD, {"momentum": 0.9, "fused": True}),
            "adam": (torch.optim.Adam, {"fused": True, "capturable": on_gpu}),
            "rmsprop": (torch.optim.RMSprop, {"foreach": True, "capturable": on_gpu}),
        }[train.optimizer]
        rates = {"lr": train.learning_rate, "weight_decay": train.weight_decay}
        self.optimizer = kind(self.to(device).parameters(), **rates, **options)
        if compiled:
            self.compile()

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
        both = features.split(n)
        if self.method == "dcadc":
            terms["mmd"] = twin_losses.linear_mmd(*both)
            terms["bsp"] = twin_losses.bsp(*both)
        if self.method in ("dcadc", "dense_lmmd"):
            terms["lmmd"] = twin_losses.lmmd(*both, labels, probs[n:])
        if self.method == "mscjacn":
            terms["jmmd"] = twin_losses.jmmd(*both, *probs.split(n))
        if self.method == "dense_lmmd":
            terms["label_mmd"] = twin_losses.mk_mmd(*probs.split(n), 1.68)
        else:
            scale = self.weights["domain"] * self.strength
            turned = (1 + scale) * features.detach() - scale * features  # Gradient reversal.
            logits, of_target = (
                self.discriminator(turned)[:, 0],
                probs[n:].detach() @ self.class_weights,
            )
            present = self.class_weights[labels] - FLOOR
            sides = (
                functional.softplus(-logits[:n]) @ present / present.sum(),
                functional.softplus(logits[n:]) @ of_target,
            )
            terms["domain"] = (sides[0] + sides[1] / of_target.sum()) / 2
        factors = {"task": 1, "domain": 1, "bsp": self.weights["bsp"]}
        total = sum(
            value * (factors[name] if name in factors else self.weights[name] * self.strength)
            for name, value in terms.items()
        )
        return total, {name: value.detach() for name, value in terms.items()}
