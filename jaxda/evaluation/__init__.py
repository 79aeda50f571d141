"""Metrics, reference rows, model selection, tables and figures."""
