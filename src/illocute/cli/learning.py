"""The options that say what to train and how, shared by `train`, `bootstrap` and `evaluate`."""

import argparse
import pkgutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from illocute.cli.options import fraction, positive, preprocessors, reading
from illocute.errors import IllocuteError

if TYPE_CHECKING:
    from illocute.formats.examples import Examples
    from illocute.training.card import Trained
    from illocute.training.settings import TeacherSettings

BALANCES = {"natural": 0.0, "between": 0.5, "equal": 1.0}
KINDS = {
    "student": "fast (the default)",
    "dialogue": "as fast, and reads the turns around",
    "frozen": "a linear layer on the --encoder",
    "encoder": "the --encoder, fine-tuned",
    "rules": "readable, over parses",
    "char-bilstm": "the Korean paper's text module",
    "char-cnn": "its convolutional rival",
    "prosody": "learns from the pitch and loudness of recordings",
    "speech": "the Korean paper's network for recordings",
    "multimodal": "the same with their texts",
}
LISTENING = ("prosody", "speech", "multimodal")
_BRANCHED = ("char-bilstm", "char-cnn", "speech", "multimodal")
_ENCODER_SETTINGS = ("epochs", "rate", "batch")


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, help="the new model's folder")


def add_network(parser: argparse.ArgumentParser, kinds: Sequence[str]) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("training")
    group.add_argument(
        "--kind", choices=kinds, help="; ".join(f"{kind}: {KINDS[kind]}" for kind in kinds)
    )
    group.add_argument(
        "--balance",
        choices=BALANCES,
        help="the class shares to aim for (default: natural; equal for frozen and rules)",
    )
    group.add_argument("--encoder", metavar="NAME", help="a Hugging Face name or folder")
    also = ", or for a network of the Korean paper" * (_BRANCHED[0] in kinds)
    group.add_argument("--epochs", type=positive, metavar="N", help=f"for it (4; frozen: 10){also}")
    group.add_argument(
        "--rate", type=fraction, help=f"its learning rate (5e-5; frozen: 0.01){also}"
    )
    group.add_argument(
        "--batch", type=positive, metavar="N", help=f"its batch (32; frozen: 16){also}"
    )
    group.add_argument(
        "--work", type=Path, metavar="FOLDER", help="keep teachers, labels and vectors for reuse"
    )
    return group


def add_learning(parser: argparse.ArgumentParser) -> None:
    group = add_network(parser, list(KINDS))
    group.add_argument(
        "--pool", nargs="+", metavar="FILE", help="texts for the --encoder to label for a student"
    )
    group.add_argument("--scheme", help="a bundled name or a file (default: the labels in use)")
    group.add_argument("--language", metavar="CODE", help="of the texts (default: the scheme's)")


def chosen_for_training(options: argparse.Namespace) -> list[str]:
    names = ("kind", "balance", "encoder", *_ENCODER_SETTINGS, "work", "pool", "scheme", "language")
    return [f"--{name}" for name in names if getattr(options, name)]


def _chosen_settings(options: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _ENCODER_SETTINGS if (value := getattr(options, name))}


def encoder_settings(options: argparse.Namespace) -> "TeacherSettings | None":
    from illocute.training.settings import FrozenSettings, TeacherSettings

    chosen = _chosen_settings(options)
    if options.encoder:
        settings = FrozenSettings if options.kind == "frozen" else TeacherSettings
        return settings(options.encoder, **chosen)
    if options.kind in ("frozen", "encoder"):
        raise IllocuteError(f"--kind {options.kind} needs an --encoder")
    if chosen and options.kind not in _BRANCHED:
        raise IllocuteError(f"--{min(chosen)} needs an --encoder")
    return None


def labelled(options: argparse.Namespace, name: str) -> "Examples":
    """The files' examples, under the scheme that the options give or that their labels suggest."""
    from msgspec import structs

    from illocute.data.scheme import Scheme
    from illocute.formats.examples import read_examples

    scheme = options.scheme and Scheme.load(options.scheme)
    examples = read_examples(options.files, scheme, reading(options))
    if not scheme and options.kind == "rules":  # they need its language and its sentiment step
        scheme = Scheme.knowing(examples.scheme.names, options.language)
        examples = read_examples(options.files, scheme, reading(options)) if scheme else examples
    if options.kind not in LISTENING and not getattr(options, "model", None):
        examples = _with_text(examples, options.files)
    changes = {"language": options.language or examples.scheme.language}
    changes |= {} if scheme else {"name": name}
    return replace(examples, scheme=structs.replace(examples.scheme, **changes))


def _with_text(examples: "Examples", files: Sequence[str]) -> "Examples":
    """Without the records that have only a recording."""
    kept = examples.select([bool(text.strip()) for text in examples.texts])
    if not len(kept):
        raise IllocuteError(
            f"{', '.join(files)}: the records have recordings but no text; "
            "to learn from those, give --kind prosody"
        )
    return replace(kept, skipped=examples.skipped + len(examples) - len(kept))


def trainer(options: argparse.Namespace) -> Callable[..., "Trained"]:
    """A function of examples, and of a keyword `validation`, that trains as the options say."""
    from illocute.formats.examples import read_texts
    from illocute.training.settings import Plan

    settings, kind = encoder_settings(options), options.kind or "student"
    balance = BALANCES.get(options.balance, float(kind in ("frozen", "rules")))
    if options.pool and (kind != "student" or not settings):
        raise IllocuteError(
            "--pool needs an --encoder and the kind student; see also 'illocute bootstrap'"
        )
    if settings and kind not in ("student", "frozen", "encoder"):
        raise IllocuteError(f"--kind {kind} takes no --encoder")
    if kind in _BRANCHED:
        return partial(
            _branched(kind, _chosen_settings(options)), balance=balance, seed=options.seed
        )
    if kind == "prosody":
        from illocute.training.prosody import train_prosody

        return partial(train_prosody, balance=balance, seed=options.seed)
    if kind == "dialogue":
        from illocute.training.dialogue import train_dialogue

        return partial(train_dialogue, balance=balance, seed=options.seed)
    if kind == "rules":
        from illocute.training.rule_learning import train_rules

        return partial(
            train_rules, preprocessors=preprocessors(options), balance=balance, seed=options.seed
        )

    from illocute.training.fitting import train_encoder, train_student

    if settings and kind != "student":
        return partial(
            train_encoder, settings=settings, balance=balance, seed=options.seed, work=options.work
        )
    plan = Plan((settings,) if settings else (), balance=balance, seed=options.seed)
    pool = read_texts(options.pool or [], replace(reading(options), format=None))
    return partial(train_student, plan=plan, pool=pool, work=options.work)


def _branched(name: str, chosen: dict[str, Any]) -> Callable[..., "Trained"]:
    from illocute.models import loader
    from illocute.training.branched import train_listener, train_reader
    from illocute.training.settings import BranchedSettings, SoundSettings

    kind = pkgutil.resolve_name(loader.KINDS[name])
    if name in LISTENING:
        return partial(train_listener, kind=kind, settings=SoundSettings(**chosen))
    return partial(train_reader, kind=kind, settings=BranchedSettings(**chosen))


def save(trained: "Trained", output: Path, remark: str = "") -> None:
    from illocute.training.card import scores_section

    trained.model.save(output)
    print(f"Saved {output}{remark}.\n{scores_section(trained)}", file=sys.stderr)
