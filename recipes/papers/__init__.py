"""A command for each paper's tables."""
