"""From files, through a model, to files."""
