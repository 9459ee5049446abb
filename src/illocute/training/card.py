"""What training gives, and the card that is saved with a model."""

from typing import NamedTuple

import numpy as np

from illocute.evaluation.metrics import Evaluation
from illocute.evaluation.report import summary_table, table
from illocute.models.base import Model

LIMITS = "## Limits"


class Trained(NamedTuple):
    model: Model
    shares: np.ndarray
    """The share of each class in text for which the model's probabilities hold."""
    held_out: Evaluation | None
    """How a model made the same way did on examples that it had not seen."""
    held_out_as: str = "labelled texts"
    """What those examples were."""
    right_scores: np.ndarray = np.empty(0)
    """The scores of those that came out right."""


def labels_section(trained: Trained) -> str:
    rows = [
        (label.name, share, label.definition)
        for label, share in zip(trained.model.scheme.labels, trained.shares.tolist(), strict=True)
    ]
    unseen = ", ".join(name for name, share, _ in rows if not share)
    never = f"\n\nNo example had these labels, so it has not learnt them: {unseen}." * bool(unseen)
    return (
        f"## Labels\n\n{table(['label', 'share', 'definition'], rows)}\n\n"
        "The probabilities are calibrated for text with this class balance. For any other,\n"
        "multiply each probability by its class's share there, divide it by the share here, and\n"
        f"scale the results to sum to one.{never}"
    )


def scores_section(trained: Trained) -> str:
    if not trained.held_out:
        return "There were too few examples to hold any out, so there are no scores or calibration."
    title = f"On {trained.held_out.count:,} held-out {trained.held_out_as}:"
    return f"{title}\n\n{summary_table(trained.held_out)}"


def add_remark(model: Model, remark: str) -> None:
    """Add a paragraph to the scores in a card that `card` wrote."""
    if remark:
        before, title, limits = model.card.rpartition(LIMITS)
        model.card = f"{before}{remark}\n\n{title}{limits}"


def scores_in(model: Model) -> str:
    """The scores in a card that `card` wrote."""
    return model.card.rpartition("## Scores")[2].partition(LIMITS)[0].strip()


def card(trained: Trained, data: str, origin: str, seed: int, choice: str = "") -> str:
    model = trained.model
    marks = "reads" if model.normalisation.punctuation else "ignores"
    sees = (
        "each turn with those around it" if any(model.context_window) else "one utterance at a time"
    )
    limits = f"It sees {sees} and {marks} punctuation.\nExpect lower scores on text"
    if model.needs_audio:
        limits = "It hears one utterance at a time.\nExpect lower scores on voices and speech"
    return (
        f"# {model.scheme.name}\n\n"
        f"An illocute {model.kind} model, trained on {data}"
        f"{origin and f', starting from {origin}'} (seed {seed}).\n"
        "The licence of that data may bind the model too.\n\n"
        f"{labels_section(trained)}\n\n## Scores\n\n{choice}{scores_section(trained)}\n\n"
        f"{LIMITS}\n\n{limits} unlike its examples.\n"
    )
