import shutil
from pathlib import Path

import msgspec
import pytest

import illocute
from illocute.annotation.assignment import Assigner
from illocute.annotation.creation import create
from illocute.annotation.export import examples
from illocute.formats.base import ReadOptions
from illocute.formats.catalogue import FORMATS
from illocute.formats.examples import read_examples
from tests.support.projects import FRAGMENTS, SCHEME, assigner_of, give, records_in


@pytest.fixture
def exported(run):
    def exported(*options):
        result = run("project", "export", "corpus.sqlite", *options)
        assert result.status == 0, result.err
        return result.out

    return exported


@pytest.mark.parametrize("name", [name for name in FORMATS if not FORMATS[name].structured])
def test_every_format_holds_the_labels(exported, name):
    give(assigner_of(["Är det så?", "unlabelled", 'Ja, "visst".']), "a", {2: "tell", 0: "ask"})
    exported("-o", "out", "--to", name)
    found = read_examples(["out"], SCHEME, ReadOptions("3i4k" if FORMATS[name].turns else name))
    assert (found.texts, found.labels.tolist()) == (["Är det så?", 'Ja, "visst".'], [1, 0])


def test_whose_labels_and_which(exported, refused):
    assigner = assigner_of(list("abcde"))
    assert "no labels to export" in refused("project", "export", "corpus.sqlite")
    give(assigner, "a", {0: "tell", 1: "tell", 2: "unsure", 3: None})
    give(assigner, "b", {1: "ask"}, "check")

    def labels(*options):
        return {record["id"]: record.get("speech_act") for record in records_in(exported(*options))}

    assert labels() == {"1": "tell"}
    assert labels("--unsure") == {"1": "tell", "3": "unsure"}
    assert labels("--labeller", "a") == {"1": "tell", "2": "tell", "3": "unsure"}
    assert labels("--labeller", "B") == {"2": "ask"}
    assert list(labels("--all").values()) == ["tell", None, None, None, None]
    assert "labellers are a, b" in refused("project", "export", "corpus.sqlite", "--labeller=c")


def test_fields_stay_and_old_labels_cannot_pass_for_new(exported):
    old = '"speech_act_gold":"tell","speech_act":"tell","speech_act_score":0.5'
    Path("in.jsonl").write_text(f'{{"id":7,"text":"a","n":[1.10,{10**30}],{old}}}\n')
    give(Assigner(create(Path("corpus.sqlite"), ["in.jsonl"], SCHEME)), "a", {0: "ask"})
    exported("-o", "out.jsonl")
    assert Path("out.jsonl").read_text() == (
        f'{{"id":7,"text":"a","n":[1.10,{10**30}],"earlier_speech_act_gold":"tell",'
        '"earlier_speech_act":"tell","speech_act":"ask"}\n'
    )
    assert read_examples(["out.jsonl"], SCHEME).labels.tolist() == [1]


def test_token_lines_and_documents_stay(exported):
    tokens = "1\tGå\tgå\tVERB" + "\t_" * 6 + "\n"
    Path("in.conllu").write_text(f"# newdoc\n# sent_id = s\n# text = Gå\n{tokens}\n" * 2, "utf-8")
    give(Assigner(create(Path("corpus.sqlite"), ["in.conllu"], SCHEME)), "a", {1: "tell"})
    comments = "# sent_id = s\n# text = Gå\n# dialogue = in-2\n# speech_act = tell\n"
    assert exported() == f"{comments}{tokens}\n"


def test_a_formula_stays_text(exported):
    give(assigner_of(["=1+1"]), "a", {0: "tell"})
    assert exported("--to", "csv").split() == ["id,text,speech_act", "1,'=1+1,tell"]


def test_recordings_are_found_from_the_output(exported):
    give(assigner_of([{"audio": "clips/a.wav", "start": 1.5}]), "a", {0: "ask"})
    Path("out").mkdir()
    exported("-o", "out/labels.jsonl")
    (turn,) = read_examples(["out/labels.jsonl"], SCHEME).utterances
    assert (Path(turn.audio).resolve(), turn.start) == (Path("clips/a.wav").resolve(), "1.5")


def test_antecedents_come_with_their_context(exported):
    assigner = assigner_of(["When?", "Hm.", "At ten.", "Fine."], FRAGMENTS)
    give(assigner, "a", {2: ("answer", 2), 3: ("none", 1)})
    exported("-o", "out.csv")
    for found in (
        read_examples(["out.csv"], FRAGMENTS),
        examples(assigner.project, in_context=True)[0],
    ):
        turns, rows, backs = found.in_context
        assert (len(turns), rows.tolist(), backs.tolist()) == (4, [2, 3], [2, 0])


def test_antecedents_that_an_export_lacks_are_named(run):
    assigner = assigner_of(["When?", "Hm.", "At ten.", "Or so."], FRAGMENTS)
    give(assigner, "a", {2: ("answer", 2), 3: ("answer", 1)})
    give(assigner, "b", {2: ("answer", 1), 3: ("answer", 1)}, "check")
    whole, lines = (run("project", "export", "corpus.sqlite", f"--to={x}") for x in ("csv", "3i4k"))
    assert "tied antecedents have none until they are settled: 1." in whole.err
    assert "cannot hold them: 1." in lines.err and "cannot hold" not in whole.err


@pytest.mark.parametrize("has_sources", [True, False])
def test_what_a_project_was_made_from_is_never_overwritten(refused, exported, has_sources):
    assigner = assigner_of([{"text": "a", "audio": "clip.wav"}])
    give(assigner, "a", {0: "tell"})
    if not has_sources:  # as the first release made them
        assigner.project.change(sources=[])
    Path("scheme.json").write_bytes(msgspec.json.encode(SCHEME))
    Path("clip.wav").write_text("sound")
    shutil.copy("corpus.jsonl", "moved.jsonl")
    with Path("corpus.jsonl").open("a") as file:
        file.write('{"text": "added since"}\n')
    for name in ("corpus.jsonl", "moved.jsonl", "scheme.json", "clip.wav"):
        before = Path(name).read_bytes()
        assert "overwrite" in refused("project", "export", "corpus.sqlite", "--to=csv", "-o", name)
        assert Path(name).read_bytes() == before
    for _ in range(2):
        exported("-o", "out.jsonl")


def test_from_a_project_to_a_model(run, refused, word_order, short_training):
    assigner = assigner_of([text for text, _ in word_order])
    give(assigner, "a", {0: "tell", 1: "unsure"})
    assert "at least two labels" in refused("project", "train", "corpus.sqlite", "-o", "model")
    give(assigner, "a", {at: label for at, (_, label) in enumerate(word_order) if 1 < at < 330})
    chosen, random = examples(assigner.project)
    assert set(random.texts) == {word_order[at][0] for at in assigner.project.random_items() - {1}}
    assert len(chosen) + len(random) == 329
    for name, part in (("random", random), ("chosen", chosen)):
        written = records_in(run("project", "export", "corpus.sqlite", "--only", name).out)
        assert [record["text"] for record in written] == part.texts
    assert "from the random share" in run("project", "train", "corpus.sqlite", "-o", "model").err
    texts, labels = zip(*word_order[330:], strict=True)
    assert illocute.load("model").tag(texts).labels == list(labels)
