"""The built-in data sets: their tables, their published files, and the simulator."""
