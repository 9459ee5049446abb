import numpy as np
import pytest
from scipy import stats

from benchmarks.audit import Population, grouped, meetings, plain, simulated
from illocute.reports import cells
from illocute.reports.intervals import UpperMargin, student, wilson
from tests.reports.support import estimate, holds, report, write


def test_student_is_near_the_t_distribution():
    degrees = np.array([1, 1.5, 2, 5, 30, 1e6])
    assert student(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=0.01)


@pytest.mark.parametrize("some", [0, 1, 7, 40])
def test_the_margin_of_a_share_is_wilson_s(some):
    share = np.array([some / 100])
    margin = UpperMargin(np.array([[1.0], [0]]), np.r_[share, 1 - share], np.ones(1))(100)
    assert share + margin == pytest.approx(wilson(share, 100)[:, 2], abs=3e-4)


def test_intervals_hold_in_a_small_simulation():
    confusions = np.array([[600, 40, 20], [60, 240, 10], [15, 5, 10]])
    counts = np.random.default_rng(0).poisson(confusions.ravel() * np.arange(1, 13)[:, None] / 4)
    people = Population(*np.indices((3, 3)).reshape(2, 9), np.full(9, 9), counts, 3)
    rows = list(simulated(people, [plain, grouped, meetings], 100))
    assert all(float(mean.strip("%")) >= 93 for _, _, mean, _ in rows[:-2])
    assert float(rows[0][3]) < 0.85


def threads(field, count, size=50):
    """Each asks either often or seldom."""
    return [
        {field: f"t{at}", "text": "x", "label": "ask" if n % 10 < 1 + 8 * (at % 2) else "tell"}
        for at in range(count)
        for n in range(size)
    ]


def width(run, *arguments):
    found = estimate(report(run, *arguments)["whole"], "ask", "counted")
    return found["high"] - found["low"]


@pytest.mark.parametrize("field", ["dialogue", "thread", "speaker"])
def test_counted_intervals_allow_for_clusters(run, field):
    write("a.csv", threads(field, 40))
    expected = np.ptp(stats.ttest_1samp([0.1, 0.9] * 20, 0).confidence_interval())
    assert width(run, "a.csv") == pytest.approx(expected, rel=0.05)
    assert width(run, "a.csv", "--cluster=none") == pytest.approx(
        np.ptp(wilson(0.5, 2000)[1:]), 1e-4
    )
    assert f"by {field} (40 clusters)" in report(run, "a.csv")["intervals"]


def test_any_field_can_cluster_and_a_lone_cluster_is_described(run):
    write("a.csv", threads("topic", 40))
    assert width(run, "a.csv", "--cluster=topic") > 5 * width(run, "a.csv")
    group = report(run, "a.csv", "--cluster=topic", "--by=topic")["groups"][0]
    assert holds(estimate(group, "ask", "counted"), 0.1, 0.18)


def test_clusters_are_merged_to_bound_the_memory(run, monkeypatch):
    exact = width(run, write("a.csv", threads("thread", 2000, 10)))
    monkeypatch.setattr(cells, "MOST_CELLS", 600)
    assert width(run, "a.csv") == pytest.approx(exact, rel=0.15)
    assert "over 256 clusters" in report(run, "a.csv")["intervals"]


def test_speakers_who_share_dialogues_vary_together(run):
    rows = threads("dialogue", 40)
    other = {"ask": "tell", "tell": "ask"}
    turns = [x | {"role": "a"} for x in rows] + [
        x | {"role": "b", "label": other[x["label"]]} for x in rows
    ]
    gap = report(run, write("a.csv", turns), "--by=role")["differences"][0]
    expected = stats.ttest_1samp([-0.8, 0.8] * 20, 0).confidence_interval()
    assert (gap["low"], gap["high"]) == pytest.approx(expected, rel=0.05)


def test_a_trend_is_the_slope_of_least_squares(run):
    rows = [
        {"year": 2000 + year, "text": "x", "label": "ask" if n < 20 + year**2 else "tell"}
        for year in range(8)
        for n in range(100 + 10 * year)
    ]
    trends = report(run, write("a.csv", rows), "--by=year")["trends"]
    found = next(x for x in trends if x["label"] == "ask")
    line = stats.linregress([x["year"] for x in rows], [x["label"] == "ask" for x in rows])
    assert (found["first"], found["last"]) == (2000, 2007)
    assert found["per_year"] == pytest.approx(line.slope, abs=1e-6)
    assert found["high"] - found["low"] == pytest.approx(2 * 1.96 * line.stderr, rel=0.1)
