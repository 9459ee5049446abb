"""A command for each bundled model."""
