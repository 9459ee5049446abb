"""Rebuild the bundled model of 51 English dialogue acts."""

from recipes.bundled.mrda import rebuild
from recipes.bundled.talk_recipes import options


def main() -> None:
    rebuild("en-fine", "en", options("en-fine", __doc__))


if __name__ == "__main__":
    main()
