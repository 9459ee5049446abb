"""The functions at the top of the package. Each imports its machinery when it is called."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache, partial, reduce
from typing import TYPE_CHECKING, Any

from illocute.errors import IllocuteError

if TYPE_CHECKING:
    from illocute._util.paths import Paths
    from illocute.data.predictions import Predictions
    from illocute.data.scheme import Scheme
    from illocute.evaluation.comparison import ModelComparison
    from illocute.evaluation.metrics import Evaluation
    from illocute.formats.base import ReadOptions
    from illocute.formats.examples import Examples
    from illocute.models.base import Model

Name = str | os.PathLike[str]
_NETWORK = ("encoder", "epochs", "rate", "batch", "work")
TRAINING = ("kind", "pool", "scheme", "language", "balance", *_NETWORK)
"""The keywords of `train` that say what to train and how."""


def load(
    model: Name | None = None, *, parser: str | None = None, sentiment: str | None = None
) -> Model:
    """Load a model.

    Args:
        model: A bundled name, or the path of a model folder or a rule file; by default, `multi`.
        parser: For rules that meet raw text, a spaCy pipeline; by default, the language's.
        sentiment: Likewise, a sentiment model of ours or from Hugging Face. Only that last one is
            ever downloaded.

    Returns:
        A model, with `tag`, `labels`, `scheme`, `card` and `save`.

    Example:
        >>> illocute.load("sv").tag(["Vad kostar bilen?"]).labels
        ['question']
    """
    from illocute.models import base, loader

    name = loader.DEFAULT_MODEL if model is None else model
    return loader.load(name, base.Preprocessors(parser, sentiment))


def tag(texts: Iterable[Any], model: Model | Name | None = None, **options: Any) -> Predictions:
    """Label texts.

    Args:
        texts: Strings, or records with a `text`.
        model: A model, or its name or path; by default, `multi`. A bundled one is loaded only once.
        **options: As for `model.tag`: `min_score`, `explain`, `live`, `resolve` and `threads`.

    Returns:
        A prediction for each text, with a `label`, its `score` and all `scores`.

    Example:
        >>> illocute.tag(["Vad kostar bilen?"], "sv").labels
        ['question']
    """
    return _model(model).tag(texts, **options)


def split(texts: Iterable[Any], model: Model | Name | None = None) -> list[dict[str, Any]]:
    """Cut texts into the parts that `illocute tag --split` would label.

    Args:
        texts: Strings, or records with a `text`.
        model: The model that will label them. For one of English dialogue, talk is cut into acts.
            For any other, and by default, texts are cut into sentences.

    Returns:
        A record for each part, in order, with the fields of its own record. `source_record` counts
        those from 1, and the part is `text[source_start:source_end]` of that one.

    Example:
        >>> [part["text"] for part in illocute.split(["Who? I wasn't expecting anyone."])]
        ['Who?', "I wasn't expecting anyone."]
    """
    from illocute.data.utterances import as_list
    from illocute.pipeline.splitting import split_items

    return split_items(as_list(texts), None if model is None else _model(model))


def read(paths: Paths, scheme: Scheme | Name | None = None, **reading: Any) -> Examples:
    """Read labelled files.

    Args:
        paths: A file or a folder, or several.
        scheme: A scheme, its bundled name or its file; by default, the labels in use.
        **reading: How to read them, as in the commands: `format`, `encoding`, `text_column`,
            `label_column`, `speaker_column`, `dialogue_column`, `tiers`, `sheets` and `raw`.

    Returns:
        The examples, with `texts`, a `scheme`, and `labels` as indices into `scheme.names`.

    Example:
        >>> _ = Path("a.csv").write_text("said,label\\nIs it far?,ask\\nIt is far.,tell\\n")
        >>> examples = illocute.read("a.csv", text_column="said")
        >>> examples.texts, examples.scheme.names
        (['Is it far?', 'It is far.'], ('ask', 'tell'))
    """
    from illocute.formats.examples import read_examples

    return read_examples(paths, _scheme(scheme), _options(reading))


def train(
    data: Examples | Paths | None = None,
    *,
    kind: str | None = None,
    teacher: Model | Name | None = None,
    pool: Paths | None = None,
    encoder: Name | None = None,
    scheme: Scheme | Name | None = None,
    language: str | None = None,
    validation: Examples | Paths | None = None,
    balance: str | float | None = None,
    min_score: float | str | None = None,
    out_of_scope: Paths | None = None,
    epochs: int | None = None,
    rate: float | None = None,
    batch: int | None = None,
    work: Name | None = None,
    seed: int = 0,
    parser: str | None = None,
    sentiment: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **reading: Any,
) -> Model:
    """Train a model on labelled examples, on a teacher's labels for a pool, or on both.

    Args:
        data: Examples, or one or more labelled files. With a `teacher`, it can be left out.
        kind: What to train, as for the command; by default, what does best on held-out examples.
        teacher: A model, or its name or path, that labels the `pool` and gives the scheme.
        pool: One or more files of unlabelled texts, for the `teacher` or the `encoder`.
        encoder: A Hugging Face name or folder. It becomes the model, frozen or fine-tuned.
            With a `pool`, or for the kind `student`, it teaches a fast model instead.
        scheme: A scheme, its bundled name or its file; by default, the labels in use.
        language: The code of the texts' language; by default, the scheme's.
        validation: Examples or files to calibrate and score on; by default, a part of `data`.
        balance: The class shares to calibrate for: `natural`, `between`, `equal`, or from 0 to 1.
        min_score: The score under which the model gives no label, or `auto` to choose it from the
            held-out examples.
        out_of_scope: Files of texts that fit no label. The minimum score is chosen to refuse them.
        epochs: For an encoder or a network of the Korean paper.
        rate: Its learning rate.
        batch: Its batch size.
        work: A folder that keeps teachers, labels and vectors for later runs. The labels of a
            `teacher` are kept only if it is given by name or path.
        seed: On one machine, the same seed gives the same model.
        parser: As for `load`.
        sentiment: As for `load`.
        threads: The cores on which the `teacher` labels; by default, all.
        scheduler: The address of a Dask cluster on which it labels instead.
        **reading: As for `read`.

    Returns:
        The calibrated model. Its `card` has the scores on held-out examples.

    Example:
        >>> _ = Path("a.csv").write_text("text,label\\nIs it far?,ask\\nIt is far.,tell\\n")
        >>> model = illocute.train("a.csv")
        >>> model.tag(["Is it far?"]).labels
        ['ask']
        >>> model.save("my-model")
    """
    from pathlib import Path

    from illocute.models.base import Preprocessors
    from illocute.training import kinds, sources, thresholds
    from illocute.training.jobs import TrainingJob

    thresholds.check_min_score(min_score)
    options, share = _options(reading), kinds.balance_of(balance)
    folder, preprocessors = Path(work) if work else None, Preprocessors(parser, sentiment)
    network = os.fspath(encoder) if encoder else None
    choices = kinds.Choices(network, epochs, rate, batch, folder, preprocessors, share)
    job = TrainingJob(kind, choices, data, pool, validation, language, options, seed)
    outside = sources.unlabelled(out_of_scope, options)
    if teacher and scheme:
        raise IllocuteError("the new model takes its teacher's scheme, and no other")
    trained = job.taught(teacher, threads, scheduler) if teacher else job.learnt(_scheme(scheme))
    if min_score is not None or outside:
        thresholds.store_threshold(trained, min_score, outside)
    return trained.model


def evaluate(model: Model | Name | None, data: Examples | Paths, **options: Any) -> Evaluation:
    """Score a model against true labels.

    Args:
        model: A model, or its name or path. With `folds`, it is `None`.
        data: Examples, or one or more labelled files. Their labels must be among the model's.
        **options: As for `compare`: `out_of_scope`, `live`, `seed`, `folds` and the rest.

    Returns:
        The figures: `accuracy`, `balanced_accuracy`, `macro_f1` and `weighted_f1` with their
        `intervals`, and `per_class`, `confusion_matrix`, `calibration_error`, the `coverage` at
        several minimum scores, and `out_of_scope_auroc`.

    Example:
        >>> _ = Path("test.csv").write_text("text,label\\nVad kostar bilen?,question\\n")
        >>> illocute.evaluate("sv", "test.csv").accuracy
        1.0
    """
    if model is not None and options.get("folds"):
        raise IllocuteError("folds train new models; to score one beside them, use compare")
    (result,) = compare([] if model is None else [model], data, **options).models.values()
    return result


def compare(
    models: Iterable[Model | Name],
    data: Examples | Paths,
    *,
    folds: int | None = None,
    out_of_scope: Paths | None = None,
    live: bool = False,
    seed: int = 0,
    parser: str | None = None,
    sentiment: str | None = None,
    **options: Any,
) -> ModelComparison:
    """Score models on the same examples and test their differences, as `illocute evaluate` does.

    Args:
        models: Models, or their names or paths. With `folds`, there need be none.
        data: Examples, or one or more labelled files. Each label must be one of a model's.
        folds: Also score a way of training, by cross-validation in so many folds.
        out_of_scope: Files of texts that fit no label.
        live: Give a model that reads context no later turns.
        seed: For the intervals, the tests and the folds.
        parser: As for `load`.
        sentiment: As for `load`.
        **options: As for `read` and, with `folds`, for `train`.

    Returns:
        Under each name, what `evaluate` gives in `models`, and its answers for the `examples` in
        `predictions`. For each pair and figure, `differences` has the `difference`, its `interval`
        and a `p_value`.

    Example:
        >>> _ = Path("test.csv").write_text("text,label\\nVad kostar bilen?,question\\n")
        >>> found = illocute.compare(["sv", "multi"], "test.csv")
        >>> found.models["multi"].accuracy, found.differences[0].difference
        (1.0, 0.0)
    """
    from illocute.data.scheme import Scheme
    from illocute.evaluation.comparison import ModelComparison
    from illocute.evaluation.metrics import answers
    from illocute.pipeline.summary import TaggingSummary
    from illocute.training import cross_validation, kinds, sources

    training = {x: value for x in TRAINING if (value := options.pop(x, None)) is not None}
    reading, loaded = _options(options), _by_name(models, parser, sentiment)
    if training and not folds:
        raise IllocuteError(f"--{next(iter(training))} is for cross-validation, and needs --folds")
    if not (loaded or folds):
        raise IllocuteError("name a model with -m, or cross-validate with --folds")
    if out_of_scope and folds:
        raise IllocuteError("--out-of-scope is for models named with -m, and not for --folds")
    outside, scheme = sources.unlabelled(out_of_scope, reading), _scheme(training.get("scheme"))
    if loaded and not scheme:
        scheme = reduce(Scheme.joined, (model.scheme for model in loaded.values()))
    if (kind := training.get("kind", kinds.DEFAULT_KIND)) not in kinds.KINDS:
        kinds.chosen_for(kind, kinds.Choices())  # its error lists the kinds
    if folds:
        examples = sources.training_examples(data, kind, scheme, training.get("language"), reading)
    else:
        examples = sources.examples_in(data, scheme, reading)
    said = {name: answers(model, examples, live) for name, model in loaded.items()}
    for found in said.values():
        TaggingSummary.of(found).warn_of_audio()
    if folds:
        chosen: dict[str, Any] = options | training | {"scheme": examples.scheme}
        learn = partial(train, seed=seed, parser=parser, sentiment=sentiment, **chosen)
        name = f"{training.get('kind', 'default kind')}, {folds} folds"
        said[name] = cross_validation.held_out_answers(examples, learn, kind, folds, seed, live)
    return ModelComparison.of(said, examples, seed, loaded, outside)


def convert(
    inputs: Paths,
    output: Name = "-",
    *,
    output_format: str | None = None,
    set_aside: Name | None = None,
    **reading: Any,
) -> None:
    """Write the records of some files, in order, in another format.

    Args:
        inputs: A file or a folder, or several.
        output: A file, or a folder to get one for each input. `-` is standard output.
        output_format: Its format; by default, from its name.
        set_aside: A file that gets the bad records, so that the run goes on.
        **reading: As for `read`.

    Returns:
        Nothing. An output appears whole or not at all.

    Example:
        >>> _ = Path("talk.csv").write_text("speaker,text\\nA,Who rang?\\n")
        >>> illocute.convert("talk.csv", "talk.jsonl")
        >>> "Who rang?" in Path("talk.jsonl").read_text()
        True
    """
    from illocute.pipeline.converting import convert_files

    options = _options(reading)
    convert_files(inputs, output, options, output_format=output_format, set_aside=set_aside)


def _model(model: Model | Name | None) -> Model:
    from illocute.models import loader

    model = loader.DEFAULT_MODEL if model is None else model
    if not isinstance(model, str | os.PathLike):
        return model
    return _bundled(model) if model in loader.bundled() else load(model)


_bundled = cache(load)


def _by_name(
    models: Iterable[Model | Name], parser: str | None, sentiment: str | None
) -> dict[str, Model]:
    """One that is loaded already goes by its number."""
    named = {}
    for number, x in enumerate([models] if isinstance(models, str | os.PathLike) else models, 1):
        if isinstance(x, str | os.PathLike):
            named[os.fspath(x)] = load(x, parser=parser, sentiment=sentiment)
        else:
            named[f"model {number}"] = x
    return named


def _scheme(scheme: Scheme | Name | None) -> Scheme | None:
    from illocute.data.scheme import Scheme

    return Scheme.load(os.fspath(scheme)) if isinstance(scheme, str | os.PathLike) else scheme


def _options(reading: dict[str, Any]) -> ReadOptions:
    from illocute.pipeline.keywords import read_options

    return read_options(reading)
