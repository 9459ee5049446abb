"""Utterances, predictions and label schemes."""
