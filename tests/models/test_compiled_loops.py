"""Compiled loops on random input, beside plain NumPy. Run them with bounds checks too."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from illocute.data.packed import BLANK, PLAIN
from illocute.data.utterances import Turns, Utterances
from illocute.features import hashed
from illocute.features.characters import character_table
from illocute.features.context import ABSENT, ECHOES, FARTHEST, RELATIONS, echoes_of, neighbours_of
from illocute.formats.spans import Spans, interleave
from illocute.models.dense import BLOCK, LANES, dense, widened
from illocute.models.students.dialogue_kernel import ContextWeights, compare

SEEDS = st.integers(0, 2**32)
SIZES = st.integers(1, 2 * LANES + 1)
PIECES = st.sampled_from(
    ["a", "?", " ", "한", "각!", "a.", "\u0301", "😀", "\ud800", "\0", "\u200b"]
)
TEXTS = st.lists(
    st.text() | st.builds(str.__mul__, PIECES, st.sampled_from([1, 95, 97, 257, 4096, 13_000])),
    max_size=3,
).map("".join)


def noise(rng, *shape):
    return rng.normal(0, 0.3, shape).astype(np.float32)


def linear(inputs, layer):
    return inputs @ layer[:-1] + layer[-1]


def scene_of(rng, count, back, ahead):
    turns = Turns(rng.integers(-1, 2, count, np.int32), np.cumsum(rng.random(count) < 0.05, 0, "i"))
    endings = np.where(rng.random(count) < rng.random(), BLANK, PLAIN).astype(np.uint8)
    return turns, endings, neighbours_of(turns, endings, back, ahead)


@given(seed=SEEDS, rows=st.integers(0, 9), depth=SIZES, width=st.integers(1, 9 * LANES))
def test_a_dense_layer_fills_its_part_and_nothing_else(seed, rows, depth, width):
    rng = np.random.default_rng(seed)
    inputs, layer = noise(rng, rows + 1, depth + 1), noise(rng, width, depth + 1).T
    wide = widened(layer)
    outputs = np.full((rows + 1, wide.shape[1] + 1), 7, np.float32)
    dense(inputs, wide, outputs, rows)
    assert np.allclose(outputs[:rows, :width], linear(inputs[:rows, :depth], layer), atol=1e-5)
    assert (outputs[rows] == 7).all() and (outputs[:, -1] == 7).all()


@pytest.mark.parametrize(
    "shapes",
    [
        [(4, 2), (4, 16), (4, 16)],
        [(4, 3), (4, 15), (4, 16)],
        [(4, 3), (4, 32), (4, 16)],
        [(4, 3), (0, 16), (4, 16)],
        [(3, 3), (4, 16), (4, 16)],
        [(4, 3), (4, 16), (3, 16)],
    ],
)
def test_a_dense_layer_refuses_arrays_that_do_not_fit(shapes):
    with pytest.raises(IndexError):
        dense(*(np.zeros(shape, np.float32) for shape in shapes), 4)


@given(seed=SEEDS, count=st.integers(0, 70), back=st.integers(1, 20), ahead=st.integers(0, 3))
def test_neighbours_and_their_shared_words(seed, count, back, ahead):
    rng = np.random.default_rng(seed)
    turns, endings, around = scene_of(rng, count, back, ahead)
    said = [rng.integers(0, 30, rng.integers(0, 6), np.uint32) for _ in range(count)]
    units = np.concatenate([np.zeros(0, np.uint32), *said])
    salience = noise(rng, 30)
    echoes = echoes_of(units, np.cumsum([0, *map(len, said)]), salience, around.rows, back)
    for row in range(count):
        near = [
            other
            for other in np.flatnonzero((turns.dialogues == turns.dialogues[row]) & (endings > 0))
            if abs(other - row) <= FARTHEST
        ]
        earlier, later = [x for x in near if x < row][::-1], [x for x in near if x > row]
        wanted = (earlier + [ABSENT] * back)[:back] + (later + [ABSENT] * ahead)[:ahead]
        assert around.rows[row].tolist() == wanted
        for slot, other in enumerate(earlier[:back]):
            shared = salience[np.intersect1d(said[row], said[other])].clip(0).sum()
            assert echoes[row, slot, 1] == pytest.approx(2 * shared / (shared + 1), abs=1e-5)


@given(
    seed=SEEDS,
    count=st.integers(0, 2 * BLOCK + 1),
    sizes=st.tuples(SIZES, SIZES, SIZES, SIZES),
    back=st.integers(1, LANES + 2),
    ahead=st.integers(0, 2),
)
def test_a_dialogue_network_of_any_shape(seed, count, sizes, back, ahead):
    rng, (summary, pair, hidden, acts), slots = np.random.default_rng(seed), sizes, back + ahead
    w = ContextWeights(
        roles=noise(rng, summary + 1, 2 * pair),
        scene=noise(rng, summary + slots * pair + 1, hidden),
        pointer=noise(rng, hidden + 1, back),
        focus=noise(rng, hidden + pair + 1, hidden),
        verdict=noise(rng, summary + hidden + 1, acts),
        slots=noise(rng, slots, RELATIONS, pair),
        echoes=noise(rng, ECHOES, pair),
        appeal=noise(rng, pair),
    )
    rows, relations = scene_of(rng, count, back, ahead)[2]
    summaries, echoes = noise(rng, count, summary), noise(rng, count, back, ECHOES)
    logits, shares = compare(summaries, rows, relations, echoes, w.widened())

    own, there = summaries.clip(0).astype(float), rows != ABSENT
    roles = linear(own, w.roles)
    pairs = roles[:, None, :pair] + roles[rows, pair:] + w.slots[np.arange(slots), relations]
    pairs[:, :back] += echoes @ w.echoes
    pairs = pairs.clip(0) * there[..., None]
    scene = linear(np.c_[own, pairs.reshape(count, slots * pair)], w.scene).clip(0)
    odds = np.exp(linear(scene, w.pointer) + pairs[:, :back] @ w.appeal) * there[:, :back]
    chances = odds / odds.sum(1, keepdims=True).clip(1e-300)
    focus = linear(np.c_[scene, np.einsum("rs,rsp->rp", chances, pairs[:, :back])], w.focus)
    assert np.allclose(shares, chances, atol=1e-4)
    wanted = linear(np.c_[own, focus.clip(0) + scene], w.verdict)
    assert np.allclose(logits[:, :acts], wanted, atol=1e-3)


@given(texts=st.lists(TEXTS, max_size=4))
def test_texts_at_the_limits_of_the_buffers(sv, ko, nsu, texts):
    for model in (sv, ko, nsu):
        found = model.tag(texts)
        assert np.allclose(found.probabilities.sum(1), found.indices >= 0, atol=1e-4)
    kinds = sum(hashed.KINDS)
    buckets, offsets = hashed.hashed(Utterances(texts).packed, character_table(True), kinds)
    for text, own in zip(texts, np.split(buckets, offsets[1:]), strict=False):
        alone = hashed.hashed(Utterances([text]).packed, character_table(True), kinds)[0]
        assert own.tolist() == alone.tolist()


@given(rows=st.lists(st.tuples(st.binary(), st.binary()), min_size=1))
def test_spans_are_joined_row_by_row(rows):
    assert interleave(*map(Spans.of, zip(*rows, strict=True))) == b"".join(sum(rows, ()))
