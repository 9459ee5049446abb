"""The public corpora: where they are, and getting them."""
