"""Whether two files that have one county's race hold the same votes, or divide them."""

import re
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
import pandas as pd

from svdist.errors import InputError
from svdist.sources.returns.coded import Array, each, firsts, groups, largest, recode, total
from svdist.sources.returns.counties import namesake_key
from svdist.sources.returns.counting import Tally
from svdist.sources.returns.modes import has_mode
from svdist.sources.returns.places import PRECINCT
from svdist.sources.returns.sources import Source

# A precinct's votes for its file's two leaders, which need no names or parties. Two files may rank
# them differently, so precincts are compared by the smaller and the larger count.
_LEADERS, _COUNTS = ["first", "second"], ["smaller", "larger"]
# How far two files' sums may differ, and how many precincts or counties rule out chance.
_CLOSE, _SEVERAL = 0.1, 3


class _Verdict(Enum):
    SAME = auto()
    DIVIDED = auto()
    UNCLEAR = auto()


def compare_areas(tally: Tally, sources: Sequence[Source]) -> tuple[Array, Array]:
    """For each line, the file that counts in its stead, and whether the user has it added."""
    area, named = _areas(tally)
    source = tally["source"]
    winner, added = source.copy(), np.zeros(len(source), dtype=bool)
    shared = total(area, source != largest(area, source)) > 0
    if not shared.any():
        return winner, added
    lines = tally.lines.assign(area=area, named=named, stated=has_mode(tally))[shared]
    place = groups(area[shared], source[shared], lines["county"], lines["precinct"])
    places = _places(lines, place)
    winners, adds = places["source"].to_numpy().copy(), np.zeros(len(places), dtype=bool)
    repeated = _repeated(places)
    # What the large areas show of a file settles the small ones.
    for _, rows in sorted(places.groupby("area"), key=lambda pair: -len(pair[1])):
        kept = rows.iloc[:0]
        for number, own in reversed(list(rows.groupby("source"))):
            if len(kept) and not _divided(own, kept):
                main = kept["source"].mode().max()
                old, new = sources[own["source"].iloc[0]], sources[main]
                if new.answers.overlap and rows["named"].iloc[0]:
                    same = np.full(len(own), new.answers.overlap == "replace")
                    adds[kept.index[kept["source"] == main]] = new.answers.overlap == "add"
                else:
                    same = _equal_counts(own, kept)
                    verdict = _judge(own, kept, same, old.kind != new.kind, number in repeated)
                    if verdict is _Verdict.UNCLEAR:
                        raise _unclear(own, kept[kept["source"] == main], old, new)
                    if verdict is _Verdict.SAME:
                        repeated.add(own["source"].iloc[0])
                        same[:] = True
                winners[own.index[same]] = main
                own = own[~same]
            kept = pd.concat([kept, own])
    winner[shared], added[shared] = winners[place], adds[place]
    return winner, added


def _areas(tally: Tally) -> tuple[Array, Array]:
    """Each race's counties, and whether an area is one that its files name alike."""
    county, source = tally.lines["county"], tally["source"]
    office, file = tally.by("office", "special"), tally.by("source", "office", "special")
    # Unless all its files name counties, or all number them, an office's races are compared whole.
    scheme = largest(file, each(county, lambda name: 1 if name.isdigit() else 2 * bool(name), int))
    by_county = (total(office, scheme != largest(office, scheme)) == 0) & (scheme > 0)
    area = groups(office, (county.cat.codes.to_numpy() + 1) * by_county)
    shared = total(area, source != largest(area, source)) > 0
    # What is left over in files that share many counties may be one county under two names.
    first = firsts(groups(area, source))
    many = np.bincount(file[first], shared[first], file.max() + 1)[file] >= _SEVERAL
    namesake = recode(county, namesake_key)
    left = by_county & ~shared & (many | (namesake != ""))
    return groups(tally["race"], np.where(left, 0, area + 1), (namesake.codes + 1) * left), ~left


def _places(lines: pd.DataFrame, place: Array) -> pd.DataFrame:
    """A row for each precinct of each file."""
    votes = np.nan_to_num(lines["votes"].to_numpy())
    file = groups(lines["area"], lines["source"])
    size = total(groups(file, lines["person"]), votes)
    # The sum alone would tie two candidates with equal votes.
    rank = size + lines["person"].to_numpy() / 1e12
    leader = rank == largest(file, rank)
    second = rank == largest(file, np.where(leader, -1, rank))
    counts = np.column_stack([np.bincount(place, votes * who).round(3) for who in (leader, second)])
    first = firsts(place)
    about = ["area", "named", "source", "office", "county", "town", "precinct", "by_party", "level"]
    places = lines[about].iloc[first].reset_index(names="line")
    places = places.astype({"precinct": object, "town": object})

    def in_file(values: Array, rows: Array) -> pd.Series:
        sets = pd.Series(values[rows]).groupby(file[rows]).agg(frozenset)
        return pd.Series([sets.get(number, frozenset()) for number in file[first]])

    # 0 stands for the rows that state no mode.
    modes = (lines["mode"].cat.codes.to_numpy() + 1) * lines["stated"].to_numpy()
    leaders = in_file(lines["person"].to_numpy(), leader | second)
    places[_LEADERS], places[_COUNTS] = counts, np.sort(counts)
    return places.assign(leaders=leaders, modes=in_file(modes, votes > 0))


def _repeated(places: pd.DataFrame) -> set[int]:
    """The files that a later one comes close to in most of several counties."""
    sums = places[places["named"]].groupby(["area", "source"])[_LEADERS].sum()
    later = sums.groupby("area").shift(-1).dropna()
    sums = sums.loc[later.index]
    close = (sums - later).abs().sum(axis=1) < _CLOSE / 2 * sums.sum(axis=1)
    county = places.groupby("area")["county"].first().reindex(close.index, level="area")
    by_county = close.groupby(["source", county], observed=True).mean().groupby("source")
    return set(by_county.mean().index[(by_county.size() >= _SEVERAL) & (by_county.mean() > 0.7)])


def _judge(
    old: pd.DataFrame, new: pd.DataFrame, equal: Array, unlike: bool, repeated: bool
) -> _Verdict:
    """`equal` are the old precincts whose very counts are new too; `unlike` is of the layouts."""
    gap, twins = _gap(old, new), equal.any() or _near_counts(old, new)
    sizes = _votes(old), _votes(new)
    if not old["named"].iloc[0]:
        return _Verdict.SAME if twins and gap < _CLOSE else _Verdict.DIVIDED
    known, again = (a["precinct"].isin(b["precinct"]) for a, b in ((old, new), (new, old)))
    shrunk = known.sum() >= _SEVERAL and _votes(new[again]) < 0.7 * _votes(old[known])
    if shrunk and new["second"].any() and 0 in old["modes"].iloc[0]:
        # The later file may hold only the absentee votes.
        return _Verdict.UNCLEAR
    if again.all() and gap >= _gap(old[known], new):
        return _Verdict.DIVIDED
    in_county = bool(old["county"].iloc[0] and new["county"].iloc[0])
    sure = twins or 2 * known.sum() > len(old) or (unlike and (in_county or gap < 0.02))
    if (gap < _CLOSE and sure) or (repeated and gap < 0.3):
        return _Verdict.SAME
    # A few precincts more, or under other names, decide nothing.
    unmatched = min(_votes(old[~known & ~equal]), _votes(new[~again]) - _votes(old[~known & equal]))
    if unmatched < 0.05 * max(sizes) and (not twins or unmatched < 0.05 * min(sizes)):
        return _Verdict.DIVIDED
    if twins or unlike or repeated:
        return _Verdict.UNCLEAR
    alike = gap < _CLOSE or known.sum() >= _SEVERAL or (in_county and len(old) == len(new))
    apart = not alike or max(len(old), len(new)) < 2 or _one_series(old, new)
    return _Verdict.DIVIDED if apart else _Verdict.UNCLEAR


def _divided(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """By candidate, mode or town; or one file has only totals."""
    leaders, modes = (
        [frozenset().union(*rows[column].unique()) for rows in (old, new)]
        for column in ("leaders", "modes")
    )
    towns = [set(rows["town"]) for rows in (old, new)]
    by_party = old["by_party"].any() or new["by_party"].any()
    return (
        (not by_party and not leaders[0] & leaders[1])
        or not (modes[0] & modes[1] or 0 in modes[0] | modes[1])
        or not (towns[0] & towns[1] or "" in towns[0] | towns[1] or _gap(old, new) < _CLOSE)
        or any((rows["level"] > PRECINCT).all() for rows in (old, new))
    )


def _equal_counts(old: pd.DataFrame, new: pd.DataFrame) -> Array:
    """The precincts of `old` that `new` has under other names, if too many for chance."""
    old_name, new_name = (~a["precinct"].isin(b["precinct"]) for a, b in ((old, new), (new, old)))
    ours, theirs = (pd.MultiIndex.from_frame(rows[_COUNTS]) for rows in (old, new[new_name]))
    telling = [rows[_COUNTS].sum(axis=1) >= 20 for rows in (old[old_name], new[new_name])]
    found: Array = ours.isin(theirs) & old_name.to_numpy()
    large = found & (old[_COUNTS].sum(axis=1) >= 20).to_numpy()
    # One equal precinct may be chance, unless it is large and all that there is.
    alike = 2 * large.sum() > min(rows.sum() for rows in telling) and (
        len(ours[large].unique()) >= _SEVERAL or (_gap(old, new) == 0 and _votes(old) >= 1000)
    )
    return found & alike


def _near_counts(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether most precincts of the smaller file are much nearer one of the other than the next."""
    from scipy.spatial import KDTree

    few, many = (rows[_COUNTS].to_numpy() for rows in sorted((old, new), key=len))
    few = few[few.sum(axis=1) >= 20]
    if len(few) < _SEVERAL:
        return False
    distance, nearest = KDTree(many).query(few, k=2, p=1)
    near = (3 * distance[:, 0] < distance[:, 1]) & (distance[:, 0] < _CLOSE * few.sum(axis=1))
    return len(set(nearest[near, 0])) >= max(_SEVERAL, len(few) / 2)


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


def _votes(places: pd.DataFrame) -> float:
    return float(places["first"].sum() + places["second"].sum())


def _gap(old: pd.DataFrame, new: pd.DataFrame) -> float:
    gaps = (abs(old[column].sum() - new[column].sum()) for column in _LEADERS)
    return float(sum(gaps)) / max(_votes(old), _votes(new), 1)


def _unclear(old: pd.DataFrame, new: pd.DataFrame, earlier: Source, later: Source) -> InputError:
    first, second = old.iloc[0], new.iloc[0]
    where = f" in {first['county']}" * (first["county"] == second["county"] != "")
    return InputError(
        f"{later.name}, line {second['line']}, and {earlier.name}, line {first['line']}, both have "
        f"{first['office']} votes{where}: {_votes(new):,.0f} and {_votes(old):,.0f} for the "
        f"leaders, in precincts such as {second['precinct']} and {first['precinct']}. These may be "
        "the same votes or different ones. Give "
        f"{later.name} with --overlap replace to count it alone there, or with --overlap add to "
        "count both. --forget takes a file out."
    )
