"""From a table of recordings to windows: tasks, splits, resampling and front ends."""
