"""Recordings, tasks, front ends and the simulator."""
