"""Speech acts of sentences, by illocute."""

# Sparv names a plug-in by its top-level package, and that name must have an underscore.
# ruff: noqa: B008

from sparv.api import Annotation, Config, Language, Output, SparvErrorMessage, annotator

import illocute

CODES = {"swe": "sv", "kor": "ko", "eng": "en"}


@annotator(
    "Speech act of each sentence",
    config=[
        Config(
            "illocute_sparv.model",
            description="A bundled name or a model folder (default: by the corpus's language)",
            datatype=str,
        )
    ],
)
def speech_acts(
    label: Output = Output("<sentence>:illocute_sparv.speech_act", description="Speech act"),
    score: Output = Output(
        "<sentence>:illocute_sparv.speech_act_score", description="Probability of the speech act"
    ),
    sentence: Annotation = Annotation("<sentence>"),
    text: Annotation = Annotation("<text>"),
    language: Language = Language(),
    model: str | None = Config("illocute_sparv.model"),
) -> None:
    """The sentences of one text are each other's context."""
    from illocute.formats.writing import score_texts
    from illocute.models.loader import default_for

    name = model or default_for(CODES.get(language, language))
    children, _ = text.get_children(sentence)
    parents = {row: number for number, rows in enumerate(children) for row in rows}
    records = [
        {"text": said, "dialogue": parents.get(row)}
        for row, said in enumerate(sentence.read_text())
    ]
    try:
        found = illocute.load(name).tag(records, threads=1)  # Sparv shares out the cores
    except illocute.IllocuteError as error:
        raise SparvErrorMessage(str(error)) from error
    label.write(found.labels)
    score.write(score_texts(found))
