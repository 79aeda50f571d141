"""jaxda beside PyTorch twins. Run `python -m benchmarks.run`."""
