"""The force in a planetary stage with a fixed ring, and a fault on one tooth of its sun gear."""

from dataclasses import dataclass

import numpy as np

from jaxda.datasets import simulator
from jaxda.datasets.simulator import Machine

# What a fault does: the roughness of every mesh, and the blow and its length in meshes when the
# bad tooth meets a planet. A negative blow is a loss of stiffness, which weakens the mesh instead.
FAULTS = {
    "healthy": (1.0, 0.0, 1.0),
    "wear": (3.0, 0.0, 1.0),
    "crack": (1.0, -0.9, 4.0),
    "chipped": (1.0, 120.0, 0.05),
    "missing": (1.0, 20.0, 2.0),
}


@dataclass(frozen=True)
class Stage:
    sun: int = 20  # Teeth.
    ring: int = 100
    planets: int = 3

    def orders(self) -> dict[str, float]:
        """Per turn of the sun: the carrier's turns, meshes, and a sun tooth's meetings."""
        carrier = self.sun / (self.sun + self.ring)
        mesh = self.ring * carrier
        return {"carrier": carrier, "mesh": mesh, "sun": self.planets * mesh / self.sun}


def vibration(
    rng: np.random.Generator, machine: Machine, fault: str, samples: int, rate: float
) -> np.ndarray:
    """Acceleration in g on the ring. The sun turns at `machine.rpm`."""
    stage, (roughness, blow, length) = Stage(), FAULTS[fault]
    orders, turns = stage.orders(), machine.rpm / 60 * np.arange(samples) / rate + rng.random()
    mesh = sum(1.5 / k * np.cos(2 * np.pi * k * orders["mesh"] * turns) for k in (1, 2, 3))
    since = (orders["sun"] * turns % 1) * orders["mesh"] / orders["sun"]  # In meshes.
    engaged = np.exp(-since / length)
    noise = rng.standard_normal(samples)
    force = (
        mesh * (1 + min(blow, 0) * engaged) + (0.4 * roughness + max(blow, 0) * engaged / 3) * noise
    )
    # Each planet is loudest as the carrier takes it past the sensor.
    passing = 1 + 0.4 * np.cos(2 * np.pi * stage.planets * orders["carrier"] * turns)
    return simulator.measure(rng, machine, (force * passing)[None], rate)[0]
