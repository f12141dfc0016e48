"""Which areas two files share, and which of their precincts the later file holds again."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from svdist.sources.returns.coded import Array, each, firsts, groups, largest, total
from svdist.sources.returns.counties import has_namesake
from svdist.sources.returns.counting import Tally
from svdist.sources.returns.likeness import COUNTS, LEADERS, SEVERAL, superseded
from svdist.sources.returns.modes import has_mode
from svdist.sources.returns.sources import Source

# The counts of a precinct with fewer votes often recur by chance.
_TELLING = 20


def compare_areas(tally: Tally, sources: Sequence[Source]) -> Array:
    """For each line, the file that counts in its stead."""
    area, named = _areas(tally)
    winner = tally["source"].copy()
    shared = _is_shared(area, winner)
    if not shared.any():
        return winner
    lines = tally.lines.assign(area=area, named=named, stated=has_mode(tally))[shared]
    place = groups(area[shared], lines["source"], lines["county"], lines["precinct"])
    places = _places(lines, place).sort_values("source", kind="stable")
    places["answer"] = np.array([source.answers.overlap or "" for source in sources])[
        places["source"]
    ]
    winners = places["source"].sort_index().to_numpy().copy()
    repeated = _repeated(places)
    # What the large areas show of a file settles the small ones.
    for _, rows in sorted(places.groupby("area"), key=lambda pair: -len(pair[1])):
        (_, kept), *earlier = reversed(list(rows.groupby("source")))
        for _, own in earlier:
            same, by = superseded(own, kept, sources, repeated)
            winners[own.index[same]] = by
            kept = pd.concat([kept, own[~same]])
    winner[shared] = winners[place]
    return winner


def compare_counties(tally: Tally) -> Array:
    """The same for votes filed under two counties, as Kansas City's are also under Jackson."""
    # Only a file of many counties may file one differently.
    wide = np.bincount(tally["source"][firsts(tally.by("source", "county"))]) >= SEVERAL
    if not wide.any():
        return tally["source"]
    lines = tally.lines.assign(area=tally["race"], named=False, stated=False)
    place = tally.by("race", "source", "county", "precinct")
    places = _places(lines, place)
    places["part"] = places.groupby(["source", "county"]).ngroup()
    places["telling"] = _is_unique(places)
    places["size"] = places.groupby("part")["telling"].transform("sum")
    rows = places[["area", "counts", "source", "part", "size", "telling"]].reset_index()
    later = rows.drop_duplicates(["area", "counts", "part"])
    pairs = rows.merge(later, on=["area", "counts", "telling"], suffixes=("", "_later"))
    pairs = pairs[pairs["source"] < pairs["source_later"]]
    telling = pairs.assign(counts=pairs["counts"].where(pairs["telling"]))
    equal = telling.groupby(["part", "part_later"])["counts"].transform("nunique")
    most = 2 * (equal - 1) > pairs[["size", "size_later"]].min(axis=1)
    same = pairs[most & (wide[pairs["source"]] | wide[pairs["source_later"]])]
    winners = places["source"].to_numpy().copy()
    winners[same["index"]] = same["source_later"]
    winner: Array = winners[place]
    return winner


def _areas(tally: Tally) -> tuple[Array, Array]:
    """Each race's counties, and whether an area is one that its files name alike."""
    county, source = tally.lines["county"], tally["source"]
    office, file = tally.by("office", "special"), tally.by("source", "office", "special")
    # Unless all its files name counties, or all number them, an office's races are compared whole.
    scheme = largest(file, each(county, _scheme, int))
    by_county = (total(office, scheme != largest(office, scheme)) == 0) & (scheme > 0)
    area = groups(office, (county.cat.codes.to_numpy() + 1) * by_county)
    shared, first = _is_shared(area, source), firsts(groups(area, source))
    # What is left over in files that share many counties may be one county under two names.
    many = np.bincount(file[first], shared[first], file.max() + 1)[file] >= SEVERAL
    left = by_county & ~shared & (many | each(county, has_namesake))
    return groups(tally["race"], np.where(left, 0, area + 1)), ~left


def _scheme(county: str) -> int:
    return 1 if county.isdigit() else 2 * bool(county)


def _is_shared(area: Array, source: Array) -> Array:
    shared: Array = total(area, source != largest(area, source)) > 0
    return shared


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
    places = places.astype(dict.fromkeys(["county", "town", "precinct"], object))

    def in_file(values: Array, rows: Array) -> pd.Series:
        sets = pd.Series(values[rows]).groupby(file[rows]).agg(frozenset).to_dict()
        return pd.Series([sets.get(number, frozenset()) for number in file[first]])

    # 0 stands for the rows that state no mode.
    modes = (lines["mode"].cat.codes.to_numpy() + 1) * lines["stated"].to_numpy()
    places[LEADERS], places[COUNTS] = counts, np.sort(counts)
    return places.assign(
        counts=places["smaller"] * 1e7 + places["larger"],
        telling=counts.sum(axis=1) >= _TELLING,
        scheme=largest(file, each(lines["county"], _scheme, int))[first],
        leaders=in_file(lines["person"].to_numpy(), leader | second),
        modes=in_file(modes, votes > 0),
    )


def _is_unique(places: pd.DataFrame) -> pd.Series:
    """An unopposed candidate's count recurs by chance, however large it is."""
    return places["smaller"] >= _TELLING / 2


def _repeated(places: pd.DataFrame) -> set[int]:
    """The files that later ones repeat to the vote in most precincts."""
    rows = places[places["named"] & _is_unique(places)]
    again = rows.groupby(["area", "counts"])["source"].transform("max") > rows["source"]
    by_file = again.groupby(rows["source"]).agg(["sum", "mean"])
    return set(by_file.index[(by_file["sum"] >= SEVERAL) & (by_file["mean"] > 0.5)])
