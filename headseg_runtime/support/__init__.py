"""Plumbing that every stage may use: files, limits, workers, and the ONNX and numba runners."""
