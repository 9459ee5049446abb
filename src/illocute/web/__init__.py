"""Web servers: the annotation page."""
