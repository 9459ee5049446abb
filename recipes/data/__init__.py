"""What the recipes learn from: corpus readers, model labels and generated data."""
