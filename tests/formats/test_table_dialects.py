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
