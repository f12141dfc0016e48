"""Rows that sum a town, a county, a district or the state."""

import numpy as np

from svdist.sources.returns.coded import Array, firsts, groups, largest, total
from svdist.sources.returns.counting import TOTAL_ROW, Tally, equal
from svdist.sources.returns.modes import has_mode
from svdist.sources.returns.places import PRECINCT, SUBTOTAL, UNNAMED


def drop_area_totals(tally: Tally, *apart: str) -> None:
    """Set totals aside wherever their parts are there too, in lines that agree on `apart`."""
    level = tally["level"]
    if not level.any():
        return
    lines, votes = tally.lines, tally.votes
    no_county, no_town = (lines["county"] == "").to_numpy(), (lines["town"] == "").to_numpy()
    no_district = ((lines["office"] == "house") & (lines["district"] == 0)).to_numpy()
    # A sum is wider the less it names, and any narrower line in its area is one of its parts.
    width = np.where(level > SUBTOTAL, 1 + no_town + (no_town & no_county), 0) + no_district
    rank = (width * 4 + level) * (level > PRECINCT)
    sums = np.zeros(len(level), dtype=bool)
    for race, in_race, who in (
        (tally.by(*apart, "race"), ~no_district, tally["person"]),
        (tally.by(*apart, "office", "special"), no_district, tally["label"]),
    ):
        for columns, spans in (
            (("county", "town"), ~no_town),
            (("county",), no_town & ~no_county),
            ((), no_town & no_county),
        ):
            rows = spans & in_race & (level > PRECINCT)
            if rows.any():
                area = groups(race, *(lines[column] for column in columns))
                finest = -largest(area, -rank) == rank
                row = groups(area, rank, lines["precinct"])
                own = total(row, votes)
                # What the finer lines give to the candidates whose counts this row states.
                theirs = total(groups(area, who), votes * finest)
                cell = groups(row, who)
                stated = total(cell, ~np.isnan(tally["votes"])) > 0
                parts = total(row, theirs * (_once(cell) & stated))
                new_mode = has_mode(tally) & (total(groups(area, lines["mode"]), finest) == 0)
                pool = (own < 0.8 * parts) | (parts == 0) | (new_mode & ~equal(own, parts))
                rows &= ~finest & ~((level == UNNAMED) & pool & (own > 0))
                _note_gaps(tally, rows & (level > SUBTOTAL), row, own, parts)
                sums |= rows
    tally.set_aside(sums, TOTAL_ROW)


def drop_unmarked_totals(tally: Tally) -> None:
    """A "precinct" whose every count is the sum of the others in its county or its race."""
    for columns in (("source", "race"), ("source", "race", "county")):
        area, votes = tally.by(*columns), tally.votes
        place = groups(area, tally.lines["precinct"])
        own = total(place, votes)
        # Under a telling name, nearly the sum is enough.
        slack = 1e-6 + 0.01 * own * tally["like_county"]
        half = (own > 0) & (np.abs(2 * own - total(area, votes)) < slack)
        if half.any():
            each_one = total(groups(place, tally["person"]), votes)
            exact = np.abs(2 * each_one - total(groups(area, tally["person"]), votes)) < slack
            others = total(area, _once(place) & (own > 0)) - 1
            # Few or small precincts can add up by chance.
            sure = np.where(tally["like_county"], others >= 2, (others >= 4) & (own >= 500))
            tally.set_aside(half & sure & (total(place, ~exact) == 0), TOTAL_ROW)


def drop_summed_districts(tally: Tally) -> None:
    """A spreadsheet's last row adds up the district numbers too, and so seems a race of its own."""
    sums = (tally["level"] > SUBTOTAL) & (tally.lines["county"] == "").to_numpy()
    sums &= (tally.lines["town"] == "").to_numpy()
    if sums.any():
        office, votes = tally.by("source", "office", "special"), tally.votes
        own = total(tally.by("source", "race", "precinct"), votes)
        tally.set_aside(sums & (own > 0) & equal(2 * own, total(office, votes)), TOTAL_ROW)


def whole_counties(tally: Tally, fewest: float = 10_000) -> Array:
    """Lines that stand for a county: totals, and its namesake if alone with `fewest` votes."""
    level, lines = tally["level"], tally.lines
    whole: Array = (level > SUBTOTAL) & (lines["town"] == "").to_numpy()
    if (maybe := tally["like_county"] | (level == SUBTOTAL)).any():
        county = tally.by("office", "special", "county")
        maybe &= total(county, tally.votes) >= fewest
        whole |= maybe & (total(county, _once(groups(county, lines["precinct"]))) == 1)
    return whole


def _once(ids: Array) -> Array:
    first = np.zeros(len(ids), dtype=bool)
    first[firsts(ids)] = True
    return first


def _note_gaps(tally: Tally, sums: Array, row: Array, own: Array, parts: Array) -> None:
    off = sums & (np.abs(own - parts) > 0.01 * np.maximum(own, parts))
    if off.any():
        at = int(np.argmax(off * np.abs(own - parts)))
        line = tally.lines.iloc[at]
        tally.notes.append(
            f"Totals that differ from their precincts by over 1%: {len(np.unique(row[off]))}. The "
            f"widest gap is in {line['precinct']} ({line['office']}), {own[at]:,.0f} against "
            f"{parts[at]:,.0f}. The precincts are counted."
        )
