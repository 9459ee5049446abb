"""Fitting models. Learning rules needs scikit-learn; fitting networks needs PyTorch."""
