"""Pure functions from texts to what a model reads."""
