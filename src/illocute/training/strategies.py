"""The names of the ways to choose texts for labelling. Light, for the command's help."""

STRATEGIES = ("margin", "entropy", "random")
"""The first is the default."""
