"""Rebuild the bundled model of five English dialogue acts."""

from recipes.bundled.mrda import rebuild
from recipes.bundled.talk_recipes import options


def main() -> None:
    rebuild("en", "en-fine", options("en", __doc__))


if __name__ == "__main__":
    main()
