"""Charts, drawn by Matplotlib. Import these modules late: the library is slow to load."""
