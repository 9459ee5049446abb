"""The texts and labels behind `multi`."""
