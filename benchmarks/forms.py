"""Time each hand-written form of a layer against the plain one, in the steps that use it.

    taskset -c 0 python -m benchmarks.forms

Times are this process's CPU seconds, which other work on the machine disturbs least.
"""

import math
import sys
import time
from unittest import mock

import jax.numpy as jnp

from benchmarks import sides
from benchmarks.work import PAPERS, work
from jaxda.models import gru, pooling
from jaxda.models.convolution import correlate, same_padding
from jaxda.models.cpu import convolution, first_layer, gradients
from jaxda.training import block

ROUNDS, CLEAR = 7, 2  # A form that is twice as fast needs no further rounds.
STEPS = 4  # In one call, since each call first pays for its memory.


def plain_conv(x, weights, stride):
    return correlate(x, weights, same_padding(x, weights, stride), stride)


def plain_conv_pool(x, weights, pool, stride):
    return pooling.max_pool(convolution.conv(x, weights, stride), pool)


# Each form's place, the plain function that could stand there, and the papers that use it.
FORMS = {
    "Winograd": (convolution, "_suits_winograd", lambda *_: False, "mcd_oc dcadc mwsan"),
    "convolution's gradient": (gradients, "direct", correlate, "mscjacn dense_lmmd"),
    "patches": (convolution, "_by_patches", plain_conv, "dcadc dense_lmmd mwsan"),
    "product's gradient": (gradients, "product", jnp.matmul, "dcadc mscjacn dense_lmmd mwsan"),
    "first layer's statistics": (first_layer, "suits", lambda _: False, "mcd_oc dcadc mscjacn"),
    "first layer's pool": (first_layer, "conv_pool", plain_conv_pool, "mcd_oc"),
    "pool of two": (pooling, "_greater", lambda pairs: pairs.max(2), "mscjacn mwsan"),
    "GRU's gradient": (gru, "_last_state", lambda *arrays: gru._unroll(*arrays)[0], "mcd_oc"),
}


def compiled(paper: str) -> sides.Side:
    block._programs.cache_clear()
    side = sides.jaxda_side(work(paper))
    side.steps(1)
    return side


def milliseconds(side: sides.Side) -> float:
    began = time.process_time()
    side.steps(STEPS)
    return 1e3 * (time.process_time() - began) / STEPS


def fastest(ours: sides.Side, other: sides.Side) -> tuple[float, float]:
    own = without = math.inf
    for _ in range(ROUNDS):
        own, without = min(own, milliseconds(ours)), min(without, milliseconds(other))
        if without > CLEAR * own:
            break
    return own, without


def main() -> None:
    for paper in sys.argv[1:] or PAPERS:
        ours = compiled(paper)
        for name, (module, function, plain, papers) in FORMS.items():
            if paper in papers.split():
                with mock.patch.object(module, function, plain):
                    other = compiled(paper)
                own, without = fastest(ours, other)
                print(f"{paper:11}{name:25}{own:6.0f} ms, plain {without / own:.2f}x", flush=True)


if __name__ == "__main__":
    main()
