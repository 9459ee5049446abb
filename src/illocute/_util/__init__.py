"""Plumbing that knows nothing of speech acts."""
