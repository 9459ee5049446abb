"""Rebuild the bundled model of five English dialogue acts."""

from mrda import rebuild
from talk_recipes import options

if __name__ == "__main__":
    rebuild("en", "en-fine", options("en", __doc__))
