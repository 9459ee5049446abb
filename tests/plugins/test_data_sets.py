"""A data set that comes in parts gets the answers of the same table in memory."""

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest

from illocute import IllocuteError
from illocute.plugins.frames import tag_frame

TURNS = ["Did you see it?", "Yeah.", None, "We met on Monday.", "Where?", "At the lab."]
TALK = {
    "n": list(range(90)),
    "text": [TURNS[n * n // 7 % len(TURNS)] for n in range(90)],
    "who": ["AAB"[n % 3] for n in range(90)],
}


@pytest.fixture(params=["sv", "nsu"])
def model(request):
    return request.getfixturevalue(request.param)


def expected(model):
    return tag_frame(model, pl.DataFrame(TALK), speaker="who").to_dict(as_series=False)


def test_dask(model):
    tag_frame(model, dd.from_dict(TALK, npartitions=4), speaker="who").to_parquet("out")
    assert pl.read_parquet("out").select(list(expected(model))).to_dict(
        as_series=False
    ) == expected(model)


def test_a_dask_column(sv):
    found = tag_frame(sv, dd.from_dict(TALK, npartitions=2)["text"]).compute()
    assert found["speech_act"].fillna("").tolist() == [x or "" for x in expected(sv)["speech_act"]]


def test_lazy_polars_keeps_the_context_of_the_rows_that_are_asked_for(model):
    tagged, whole = (
        tag_frame(model, pl.LazyFrame(TALK), speaker="who"),
        pl.DataFrame(expected(model)),
    )
    tagged.sink_parquet("out.parquet")
    assert pl.read_parquet("out.parquet").to_dicts() == whole.to_dicts()
    found = tagged.filter(pl.col("n") % 5 == 0).select("speech_act_score").collect()
    assert found.to_dicts() == whole[::5].select("speech_act_score").to_dicts()


@pytest.mark.filterwarnings("ignore::illocute.errors.IllocuteWarning")
def test_parts_get_the_same_columns_whichever_of_them_has_a_changed_label(sv):
    first = tag_frame(sv, pd.DataFrame({"text": ["Vad kostar bilen?"] * 4}))
    first.loc[3, "speech_act"] = "directive"
    found = tag_frame(sv, dd.from_pandas(first, npartitions=2)).compute()
    assert found["speech_act_replaced"].fillna("").tolist() == ["", "", "", "directive"]


def test_a_missing_column_is_named_before_anything_is_computed(sv):
    for data in (pl.LazyFrame(TALK), dd.from_dict(TALK, npartitions=2)):
        with pytest.raises(IllocuteError, match="no column 'said'"):
            tag_frame(sv, data, "said")


def test_hugging_face(model, sv):
    datasets = pytest.importorskip("datasets")
    talk = datasets.Dataset.from_dict(TALK)
    found = tag_frame(model, datasets.DatasetDict(test=talk), speaker="who")
    assert found["test"].to_dict() == expected(model)
    labelled = talk.rename_column("who", "speech_act").class_encode_column("speech_act")
    tagged = tag_frame(sv, labelled.select([4, 0]))
    assert tagged.features["speech_act_gold"].names == ["A", "B"]
    assert tagged.to_dict()["speech_act"] == sv.tag([TALK["text"][4], TALK["text"][0]]).labels
