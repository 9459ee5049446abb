"""Fitting models. Rules need only NumPy; the modules that fit networks need PyTorch."""
