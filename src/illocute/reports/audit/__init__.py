"""Audits: a random sample with true labels, by which the shares of a corpus are corrected."""
