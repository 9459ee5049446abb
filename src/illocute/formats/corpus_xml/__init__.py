"""Corpora with a tag around each sentence: XML and VRT."""
