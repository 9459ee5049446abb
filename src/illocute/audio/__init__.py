"""Decoding recordings, and their pitch, spectra, pauses and words."""
