"""The rule classifier, its file, and the parses that it needs."""
