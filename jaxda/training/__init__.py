"""The one training loop, its spread over seeds and devices, and checkpoints."""
