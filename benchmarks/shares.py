"""How near counted and corrected shares come to the true ones, on texts that were not measured.

One half of a test split gives the confusions. The other is counted: as it is, and with each
label's texts made up to three times more or less frequent. Dialogues are not divided.
"""

import numpy as np

import illocute
from illocute.evaluation.metrics import answers
from illocute.evaluation.report import table
from illocute.reports import shares
from recipes.bundled.confusions import parsed, test_split

TRIALS = 30


def trial(cells: np.ndarray, units: np.ndarray, size: int, shift: float, seed: int) -> list[float]:
    """For each way, the share of the corpus that is misplaced, and how many intervals hold."""
    rng = np.random.default_rng(seed)
    first = rng.permutation(units.max() + 1)[units] % 2 == 0
    known, rest = (
        np.bincount(cells[half], minlength=size * size).reshape(size, size)
        for half in (first, ~first)
    )
    weights = shift ** rng.uniform(-1, 1, (size, 1))
    rest = rng.binomial(rest, weights / weights.max())
    true, seen = rest.sum(1) / rest.sum(), rest.sum(0)[None]
    found = (shares.counted(seen)[0].T, shares.corrected(seen, known, seed)[0].T)
    return [
        figure
        for share, low, high in found
        for figure in (abs(share - true).sum() / 2, np.mean((low <= true) & (true <= high)))
    ]


def main() -> None:
    given, rows = parsed(__doc__), []
    for name in given.model:
        model = illocute.load(name)
        test, size = test_split(name, given.data, model.scheme), len(model.labels)
        said = answers(model, test).indices
        files = np.unique([turn.file for turn in test.utterances], return_inverse=True)[1]
        units = files if any(model.context_window) else np.arange(len(test))
        cells, units = (test.labels * size + said)[said >= 0], units[said >= 0]
        for title, shift in (("as it is", 1.0), ("shifted", 3.0)):
            found = np.mean([trial(cells, units, size, shift, seed) for seed in range(TRIALS)], 0)
            rows.append((name, title, *(f"{figure:.1%}" for figure in found)))
    print(table(["model", "shares", "counted: off by", "hold", "corrected: off by", "hold"], rows))


if __name__ == "__main__":
    main()
