"""The card that is saved with a model."""

from illocute.evaluation.metrics import Evaluation
from illocute.evaluation.report import summary_table, table
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.training.calibration import Calibration
from illocute.training.settings import Plan


def labels_section(model: Model, calibration: Calibration) -> str:
    rows = [
        (label.name, share, label.definition)
        for label, share in zip(model.scheme.labels, calibration.shares.tolist(), strict=True)
    ]
    return (
        f"## Labels\n\n{table(['label', 'share', 'definition'], rows)}\n\n"
        "The probabilities are calibrated for text with this class balance. For any other,\n"
        "multiply each probability by its class's share there, divide it by the share here, and\n"
        "scale the results to sum to one."
    )


def card(
    model: Model,
    examples: Examples,
    calibration: Calibration,
    held_out: Evaluation | None,
    plan: Plan,
    pool_size: int,
) -> str:
    data = f"{len(examples):,} labelled texts"
    if pool_size:
        data += f" and {pool_size:,} model-labelled ones"
    if plan.teachers:
        data += ", starting from " + ", ".join(dict.fromkeys(t.encoder for t in plan.teachers))
    scores = "There were too few examples to hold any out, so there are no scores or calibration."
    if held_out:
        scores = (
            f"On {held_out.count:,} of the labelled texts, held out from a model made the same way:"
            f"\n\n{summary_table(held_out)}"
        )
    marks = "reads" if model.normalisation.punctuation else "ignores"
    return (
        f"# {model.scheme.name}\n\n"
        f"An illocute {model.kind} model, trained on {data} (seed {plan.seed}).\n"
        "The licence of that data may bind the model too.\n\n"
        f"{labels_section(model, calibration)}\n\n## Scores\n\n{scores}\n\n"
        f"## Limits\n\nIt sees one utterance at a time and {marks} punctuation.\n"
        "Expect lower scores on text unlike its examples.\n"
    )
