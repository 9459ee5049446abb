"""Streaming readers and writers, a module for each file format."""
