import json
from dataclasses import replace
from pathlib import Path

import illocute
from illocute.features.languages import Profile
from illocute.models import folder
from recipes.bundled import common_words, multi
from recipes.data.multi import corpus, sources
from tests.recipes.conftest import write


def test_multi(cook, encoder, monkeypatch):
    own = [x for x in corpus.written("written") if x.language in ("de", "zh")][::12]
    unlabelled = [corpus.Item(x.language, f"{x.text} 2", "common_voice") for x in own]
    read = [x._replace(text=f"{x.text} 3", source="tatoeba") for x in own]
    mapped = [x._replace(source="swedish_forums", acts=(0, 1)) for x in unlabelled[:5]]
    genres = [x for x in corpus.written("genres") if x.language == "de"][::50]
    monkeypatch.setattr(corpus, "items", lambda *_: own + unlabelled + read + mapped + genres)
    small = replace(multi.STUDENT, vector=8, channels=16, adapter=8, batch=64)
    constants = {"LARGE_ENCODER": str(encoder), "STUDENT": small, "REVIEWS": ((20, 20, 20),)}
    assert "| mean " in cook(multi, "data", "-o", "out", **constants)

    monkeypatch.setattr(folder, "BUNDLED", Path("out"))
    coarse, fine = (illocute.load(f"out/{name}") for name in ("multi", "multi-fine"))
    assert (coarse.scheme, fine.scheme) == (corpus.COARSE, corpus.FINE)
    assert not Path("out/multi-fine", folder.WEIGHTS).exists()
    texts = [item.text for item in own]
    assert coarse.scheme.columns(fine.tag(texts).labels) == coarse.tag(texts).indices.tolist()


def test_an_english_label_serves_its_translations_and_profiles_come_from_the_pools(cook):
    pools = Path("data/pools")
    for code, text in (("eng", "Shut the door."), ("deu", "Mach die Tür zu.")):
        write(pools / f"tatoeba/data/tatoeba/v1/tatoeba.deu-eng.{code}", [text])
    write(pools / "ntrex/NTREX-128/newstest2019-src.eng.txt", ["It rained."])
    write(pools / "ntrex/NTREX-128/newstest2019-ref.ell.txt", ["Έβρεξε."])
    write(pools / "subtitle-phrases/bld/top_sentences/de_top_sentences.csv", ["sentence", "Ja."])
    assert next(sources.tatoeba(Path("data"))) == ("de", "Mach die Tür zu.", "Shut the door.")

    cook(common_words, "data", "-o", "words.json")
    found = {k: Profile(**v) for k, v in json.loads(Path("words.json").read_bytes()).items()}
    assert found["de"] == Profile(["LATIN"], "die ja mach tür zu")
    assert found["el"].scripts == ["GREEK"]
