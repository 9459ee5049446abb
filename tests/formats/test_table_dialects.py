import pytest

from tests.support.specimens import column, put, records, tagged


@pytest.mark.parametrize("gap", [", ", "; ", "| "])
def test_a_space_after_each_separator_is_no_part_of_a_text(run, gap):
    rows = [("id", "text"), ("1", "Why?"), ("2", '"Yes"'), ("3", '" Well, no"')]
    put("a.csv", "".join(gap.join(row) + "\n" for row in rows))
    for file in ("a.csv", tagged(run, "a.csv", "b.csv")):
        assert column(records(run, file), "text") == ["Why?", "Yes", " Well, no"]


def test_a_text_keeps_its_space_where_the_header_has_none(run):
    assert column(records(run, put("a.csv", "id,text\n1, Why?\n")), "text") == [" Why?"]


@pytest.mark.parametrize("row_names", [True, False])
@pytest.mark.parametrize("gap", [" ", "\t", ",", ";"])
def test_a_table_from_r(run, gap, row_names):
    rows = [['"text"', '"n"'], ['"a"', r'"Say \"hi\""', "1"], ['"b"', '"Well, why?"', "NA"]]
    put("a.csv", "".join(gap.join(row if row_names else row[-2:]) + "\n" for row in rows))
    for file in ("a.csv", tagged(run, "a.csv", "b.csv")):
        found = [(row["text"], row["n"]) for row in records(run, file)]
        assert found == [('Say "hi"', "1"), ("Well, why?", "NA")]


def test_row_names_without_quotes_count_only_in_tsv(run, refused):
    put("a.tsv", "text\tn\n1\tWhy?\t7\n2\tSo.\t8\n")
    assert column(records(run, "a.tsv"), "text") == ["Why?", "So."]
    assert "3 cells" in refused("convert", put("a.csv", "id,text\n1,Well, why?\n"), "--to=jsonl")
