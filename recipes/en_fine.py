"""Rebuild the bundled model of 52 English dialogue acts."""

from mrda import rebuild
from talk_recipes import options

if __name__ == "__main__":
    rebuild("en-fine", "en", options("en-fine", __doc__))
