"""Whether two files that have one county's race hold the same votes, or divide them."""

import re
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
import pandas as pd

from svdist.errors import InputError
from svdist.sources.returns.coded import Array
from svdist.sources.returns.places import PRECINCT
from svdist.sources.returns.sources import Source

# A precinct's votes for its file's two leaders, which need no names or parties. Two files may rank
# them differently, so precincts are compared by the smaller and the larger count.
LEADERS, COUNTS = ["first", "second"], ["smaller", "larger"]
# How far the sums of the same votes may differ, and how near the sums of others seldom come.
_CLOSE, _VERY_CLOSE = 0.1, 0.02
# How many precincts or counties rule out chance.
SEVERAL = 3


class _Verdict(Enum):
    SAME = auto()
    DIVIDED = auto()
    UNCLEAR = auto()


def superseded(
    old: pd.DataFrame, later: pd.DataFrame, sources: Sequence[Source], repeated: set[int]
) -> tuple[Array, int]:
    """Which of one file's precincts the later files hold again, and the file that has most.

    `repeated` are the files found to be superseded elsewhere; this adds to them.
    """
    number, named = old["source"].iloc[0], old["named"].iloc[0]
    nothing = np.zeros(len(old), dtype=bool)
    added = (later["answer"] == "add").to_numpy()
    if added.any() and _is_copy(old, later[added]):
        # The user adds a file to the other modes, not to its own earlier version.
        known = old["precinct"].isin(later.loc[added, "precinct"]).to_numpy()
        return known | _equal_counts(old, later[added]), _main(later[added])
    new = later[~added]
    # Races are compared whole if one file has no counties, but the others' counties still differ.
    if named and (scheme := old["scheme"].iloc[0]):
        new = new[(new["scheme"] != scheme) | new["county"].isin(old["county"])]
    if new.empty or _divided(old, new):
        return nothing, number
    ours, theirs = _union(old["modes"]), _union(new["modes"])
    if not ours & theirs and 0 not in ours | theirs:
        # Two publishers may each have their own names for the modes.
        renamed = min(len(ours), len(theirs)) > 1 and _gap(old, new) < _VERY_CLOSE
        return nothing | (renamed and (named or _is_copy(old, new))), _main(new)
    if named and (told := new["answer"] == "replace").any():
        return ~nothing, _main(new[told])
    main, equal = _main(new), _equal_counts(old, new)
    unlike = sources[number].kind != sources[main].kind
    verdict = _judge(old, new, equal, unlike, number in repeated)
    if verdict is _Verdict.UNCLEAR:
        raise _unclear(old, new[new["source"] == main], sources[number], sources[main])
    if verdict is _Verdict.SAME:
        repeated.add(number)
        return ~nothing, main
    return equal, main


def _judge(
    old: pd.DataFrame, new: pd.DataFrame, equal: Array, unlike: bool, repeated: bool
) -> _Verdict:
    """`equal` are the old precincts whose very counts are new too; `unlike` is of the layouts."""
    gap, sizes = _gap(old, new), (_votes(old), _votes(new))
    if not old["named"].iloc[0]:
        same = gap < _CLOSE and (equal.any() or _near_counts(old, new, margin=3))
        return _Verdict.SAME if same else _Verdict.DIVIDED
    known, again = (a["precinct"].isin(b["precinct"]) for a, b in ((old, new), (new, old)))
    if not (repeated or (unlike and gap < _VERY_CLOSE) or _can_be_version(old, new)):
        return _Verdict.UNCLEAR
    if again.all() and gap >= _gap(old[known], new):
        return _Verdict.DIVIDED
    # Two towns or counties often have like sums by chance; two halves of one county seldom do.
    one_place = bool(old["county"].iloc[0] and new["county"].iloc[0]) and not _two_towns(old, new)
    close = gap < (_CLOSE if one_place else _VERY_CLOSE)
    twins = equal.any() or _near_counts(old, new, margin=3 if close else 8)
    if (
        (gap < _CLOSE and (twins or 2 * known.sum() > len(old)))
        or (close and unlike)
        or (repeated and gap < 0.3 and one_place)
    ):
        return _Verdict.SAME
    # A few precincts more, or under other names, decide nothing.
    unmatched = min(_votes(old[~known & ~equal]), _votes(new[~again]) - _votes(old[~known & equal]))
    if unmatched < 0.05 * (min(sizes) if twins else max(sizes)):
        return _Verdict.DIVIDED
    if twins or unlike or repeated:
        return _Verdict.UNCLEAR
    alike = close or known.sum() >= SEVERAL or (one_place and len(old) == len(new))
    apart = not alike or max(len(old), len(new)) < 2 or _one_series(old, new)
    return _Verdict.DIVIDED if apart else _Verdict.UNCLEAR


def _divided(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """By candidate or town; or one file has only totals."""
    by_party = old["by_party"].any() or new["by_party"].any()
    return (
        (not by_party and not _union(old["leaders"]) & _union(new["leaders"]))
        or (_two_towns(old, new) and _gap(old, new) >= _CLOSE)
        or any((rows["level"] > PRECINCT).all() for rows in (old, new))
    )


def _two_towns(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    ours, theirs = set(old["town"]), set(new["town"])
    return not ours & theirs and "" not in ours | theirs


def _can_be_version(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether the precincts of one name hold a corrected count, and not another mode's votes.

    A correction leaves most precincts as they were, at least for one candidate. Late ballots
    move all counts a little, and one way.
    """
    both = old.merge(new, on="precinct", suffixes=("", "_new"))
    by_mode = 0 not in _union(old["modes"]) | _union(new["modes"])
    one_candidate = len({rows["second"].sum() > 0.05 * _votes(rows) for rows in (old, new)}) > 1
    patch = len(both) < min(SEVERAL, len(old) / 2) and len(both) == len(new)
    if both.empty or by_mode or one_candidate or patch or _is_copy(old, new):
        return True
    before, after = (both[[f"{count}{end}" for count in COUNTS]].to_numpy() for end in ("", "_new"))
    size, moved = np.maximum(before, after).sum(axis=1), np.abs(after - before).sum(axis=1)
    equal = (before == after) | (before == after[:, ::-1])
    kept = (equal & (before > 0.05 * size[:, None])).any(axis=1)
    # Precincts that a first count has yet to report hold no votes to lose.
    steady = kept | (moved <= _VERY_CLOSE * size) | (before.sum(axis=1) == 0)
    one_way = len(both) >= SEVERAL and abs((after - before).sum()) >= 0.9 * moved.sum()
    little = moved.sum() < _CLOSE * size.sum() or _gap(old, new) < _VERY_CLOSE
    return bool(2 * size[steady].sum() >= size.sum() or (one_way and little))


def _is_copy(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether most of the smaller file's precincts have their very counts in the other."""
    ours, theirs = (rows.loc[rows["telling"], "counts"].drop_duplicates() for rows in (old, new))
    equal = ours.isin(theirs).sum()
    # A vote more or less shows how many are equal by chance, as an unopposed candidate's are.
    by_chance = np.mean([(ours + step).isin(theirs).sum() for step in (-2, -1, 1, 2)])
    most = 2 * equal > min(len(ours), len(theirs)) and equal >= max(SEVERAL, 4 * by_chance)
    # One equal precinct may be chance, unless it is large and all that there is.
    return bool(most or (equal and _gap(old, new) == 0 and _votes(old) >= 1000))


def _equal_counts(old: pd.DataFrame, new: pd.DataFrame) -> Array:
    """The precincts of `old` that `new` has under other names, if too many for chance."""
    old_name, new_name = (~a["precinct"].isin(b["precinct"]) for a, b in ((old, new), (new, old)))
    equal: Array = (old["counts"].isin(new.loc[new_name, "counts"]) & old_name).to_numpy()
    return equal & (equal.any() and _is_copy(old[old_name], new[new_name]))


def _near_counts(old: pd.DataFrame, new: pd.DataFrame, margin: int) -> bool:
    """Whether most precincts of the smaller file are much nearer one of the other than the next."""
    from scipy.spatial import KDTree

    smaller, larger = sorted((old, new), key=len)
    few, many = smaller.loc[smaller["telling"], COUNTS].to_numpy(), larger[COUNTS].to_numpy()
    if len(few) < SEVERAL:
        return False
    distance, nearest = KDTree(many).query(few, k=2, p=1)
    least, next_least = distance.T
    near = (margin * (least + 1) < next_least) & (least < _CLOSE * few.sum(axis=1))
    return len(set(nearest[near, 0])) >= max(SEVERAL, len(few) / 2)


def _one_series(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether the names differ in their numbers alone, and the numbers do differ."""
    words, numbers = (
        [{form(name) for name in rows["precinct"]} for rows in (old, new)]
        for form in (
            lambda name: re.sub(r"\d+", "", name),
            lambda name: tuple(map(int, re.findall(r"\d+", name))),
        )
    )
    fewest = min(map(len, words))
    return 2 * len(words[0] & words[1]) > fewest and not numbers[0] & numbers[1] - {()}


def _union(sets: pd.Series) -> frozenset[int]:
    return frozenset[int]().union(*sets.unique())


def _main(places: pd.DataFrame) -> int:
    return int(places["source"].mode().max())


def _votes(places: pd.DataFrame) -> float:
    return float(places["first"].sum() + places["second"].sum())


def _gap(old: pd.DataFrame, new: pd.DataFrame) -> float:
    gaps = (abs(old[column].sum() - new[column].sum()) for column in LEADERS)
    return float(sum(gaps)) / max(_votes(old), _votes(new), 1)


def _unclear(old: pd.DataFrame, new: pd.DataFrame, earlier: Source, later: Source) -> InputError:
    first, second = old.iloc[0], new.iloc[0]
    where = f" in {first['county']}" * (first["county"] == second["county"] != "")
    return InputError(
        f"{later.name}, line {second['line']}, and {earlier.name}, line {first['line']}, both have "
        f"{first['office']} votes{where}: {_votes(new):,.0f} and {_votes(old):,.0f} for the "
        f"leaders, in precincts such as {second['precinct']} and {first['precinct']}. These may be "
        "two counts of the same votes, or different votes, such as absentee and election day. Give "
        f"{later.name} with --overlap replace to count it alone there, or with --overlap add to "
        "count both. --forget takes a file out."
        + " If they are different counties, give each file a county column."
        * (not first["county"] or not second["county"])
    )
