import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from svdist.turnout.leaking_pairs import leaking_pairs
from svdist.turnout.leaks import gives_away

SIZE = 5000
generator = np.random.default_rng(0)
trait, noise, luck = (
    generator.normal(size=SIZE),
    generator.normal(size=SIZE),
    generator.random(SIZE),
)
voted = generator.random(SIZE) < expit(1.1 + trait)

LEAKS = {
    "a copy": voted,
    "its opposite, in words": np.where(voted, "a", "b"),
    "a copy with errors": voted ^ (luck < 0.07),
    "registration": voted | (luck < 0.35),
    "registration with errors": (voted | (luck < 0.35)) ^ (noise > 2),
    "one reason for not voting": ~voted & (luck < 0.08),
    "voted by mail": voted & (luck < 0.15),
    "a time, blank for non-voters": np.where(voted, luck.astype(str), ""),
    "free text from some non-voters": np.where(~voted & (luck < 0.3), [f"x{v}" for v in noise], ""),
    "asked of a few voters": np.where(voted & (luck < 0.025), 1 + (noise > 0), -1),
    "asked of very few non-voters": np.where(~voted & (luck < 0.015), "busy", ""),
    "asked of some voters, and of others by mistake": np.where(
        luck < np.where(voted, 0.2, 0.004), 1 + (noise > 0), 0
    ),
    "a score": voted + 0.35 * noise,
    "row numbers of a sorted file": np.argsort(np.argsort(voted)),
    "codes that are odd for voters": 2 * (luck * 40).astype(int) + voted,
}
FAIR = {
    "a strong trait": trait,
    "the trait in classes": trait.round(),
    "a vote in an earlier election": luck < np.where(voted, 0.82, 0.25),
    "five hundred occupations": (luck * 500).astype(int),
    "an id": [f"p{at}" for at in range(SIZE)],
    "a small group that all voted": voted & (luck < 0.02),
    "asked of the keenest few": np.where(trait > 1.5, 1 + (noise > 0), -1),
    "asked of the least keen few": np.where(trait < -2, "x", ""),
    "a constant": np.ones(SIZE),
}


def column(values):
    return pd.Series(values).astype(str).astype("category")


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_found(kind):
    assert gives_away(column(LEAKS[kind]), voted)


@pytest.mark.parametrize("kind", FAIR)
def test_a_fair_question_passes(kind):
    assert gives_away(column(FAIR[kind]), voted) is None


def test_a_copy_is_found_in_a_small_survey():
    assert gives_away(column(voted[:80]), voted[:80])
    assert gives_away(column(LEAKS["registration"][:400]), voted[:400])


coin, die, tally = (generator.integers(sides, size=SIZE) for sides in (2, 6, 200))
PAIRS = {
    "whether they differ": (coin, coin ^ voted),
    "the same, with errors": (coin, coin ^ voted ^ (luck < 0.05)),
    "the same, for a fifth": (coin, np.where(luck < 0.2, 2 + (coin ^ voted), 0)),
    "a code that voting moves on": (die, (die + voted) % 6),
    "votes before and after": (tally, tally + voted),
    "dates before and after": (
        [f"day {day:03}" for day in tally],
        [f"day {day:03}" for day in tally + 3 * voted],
    ),
    "a sum": (noise.round(2), (voted - 9 * noise).round(2)),
}
# The occupations show the luck behind the earlier vote, so those two would leak together.
BESIDE = {name: column(values) for name, values in FAIR.items() if "occupations" not in name} | {
    f"vote {at} elections ago": column(
        generator.random(SIZE) < expit(trait + np.where(voted, 1.2, -1.2))
    )
    for at in (2, 3)
}


@pytest.mark.parametrize("kind", PAIRS)
def test_two_columns_that_leak_only_together_are_found(kind):
    first, second = map(column, PAIRS[kind])
    assert gives_away(first, voted) is None and gives_away(second, voted) is None
    found = leaking_pairs({"a": first, **BESIDE, "b": second}, voted)
    assert {pair[:2] for pair in found} == {("a", "b")}


@pytest.mark.parametrize("size", [60, 500, SIZE])
def test_fair_questions_pass_in_pairs(size):
    idle = {f"q{at}": column(np.random.default_rng(at).integers(9, size=SIZE)) for at in range(60)}
    columns = {name: values[:size] for name, values in (BESIDE | idle).items()}
    assert not list(leaking_pairs(columns, voted[:size]))
