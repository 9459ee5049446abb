"""The small networks that tag text without PyTorch."""
