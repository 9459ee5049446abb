"""Web servers: the annotation page and the tagging service."""
