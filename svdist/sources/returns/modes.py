"""Voting modes, and the totals that may or may not include them."""

import re

import numpy as np
import pandas as pd

from svdist.sources.returns.coded import Array, each, firsts, largest, total
from svdist.sources.returns.counting import IN_TOTAL, TOTAL_ROW, Tally, equal
from svdist.sources.returns.places import PRECINCT

_ALL_MODES = r"(?:GRAND )?TOTALS?(?: VOTES?)?|ALL(?: MODES| VOTES)?|(?:VOTES? )TOTALS?"
_UNSTATED = ("", "UNSPECIFIED", "NOT SPECIFIED", "NA", "UNKNOWN", "VOTES")
_ELECTION_DAY = "ELECTION DAY"


def drop_mode_totals(tally: Tally) -> None:
    """Of a total and its voting modes, keep the larger: some modes often go unreported."""
    if tally.lines["mode"].nunique() < 2:
        return
    cell, votes = tally.by("source", "race", "precinct", "person"), tally.votes
    _rename_false_totals(tally, cell)
    mode = tally.lines["mode"]
    whole, unstated = each(mode, _is_total), each(mode, lambda text: text in _UNSTATED)
    twice = np.zeros(len(cell), dtype=bool)
    if unstated.any():
        # An unstated mode is the total or election day, and a county uses it one way throughout.
        area = tally.by("source", "race", "county")
        own, parts = total(cell, votes * unstated), total(cell, votes * ~(unstated | whole))
        telling = unstated & (parts > 0)
        cases = total(area, telling)
        has_day = total(area, each(mode, _is_election_day)) > 0
        covers = total(area, telling & (own >= parts)) >= 0.9 * cases
        equals = total(area, telling & equal(own, parts)) > 0.5 * cases
        fits, _ = _by_turnout(tally, unstated)
        sums = unstated & (cases > 0) & (equals | ((has_day | fits) & covers))
        twice = sums & (total(cell, whole) > 0)
        whole |= sums & ~twice
    part = ~(whole | twice)
    both = (total(cell, whole) > 0) & (total(cell, part) > 0)
    own, parts = total(cell, votes * whole), total(cell, votes * part)
    unknown = np.isnan(tally["votes"])
    tied = (total(cell, unknown & part) > 0) & (total(cell, unknown & whole) == 0)
    use_whole = np.where(equal(own, parts), tied, own > parts)
    sums, inside = twice | (both & whole & ~use_whole), both & part & use_whole
    tally.set_aside(sums, TOTAL_ROW)
    tally.set_aside(inside[~sums], IN_TOTAL)


def _rename_false_totals(tally: Tally, cell: Array) -> None:
    """`TOTAL` is believed, unless a county's counts show that it is election day alone."""
    mode, votes = tally.lines["mode"], tally.votes
    whole = each(mode, _is_total)
    if not whole.any():
        return
    on_day = each(mode, lambda text: _is_election_day(text) or text in _UNSTATED)
    office = tally.by("source", "county", "office", "special")
    beside, has_day = whole & (total(cell, ~whole) > 0), total(office, on_day) > 0
    rows = beside & ~has_day
    if not rows.any():
        return
    own, parts = total(cell, votes * whole), total(cell, votes * ~whole)
    # Some files leave the total at 0, or mask it.
    seen = rows & (total(tally.by("source", "race", "precinct"), votes * whole) > 0)
    seen &= total(cell, np.isnan(tally["votes"])) == 0
    county = tally.by("source", "county")
    is_all, is_day = _includes_modes(tally, whole, seen, own, parts, beside & has_day)
    if (doubt := seen & (parts > 0) & ~is_all & ~is_day).any():
        tally.notes.append(
            f"Counties with no election day beside a mode TOTAL: {len(set(county[doubt]))}, as in "
            f"{tally['precinct'][np.argmax(doubt)]}. TOTAL is taken to include their other modes. "
            "If it does not, rename it ELECTION DAY."
        )
    if (renamed := whole & is_day & (total(office, rows) > 0)).any():
        named = mode.cat.set_categories(mode.cat.categories.union([_ELECTION_DAY]))
        tally.lines = tally.lines.assign(mode=named.mask(renamed, _ELECTION_DAY))
        tally.notes.append(
            f"Counties whose mode TOTAL is election day alone: {len(set(county[renamed]))}, as in "
            f"{tally['precinct'][np.argmax(renamed)]}. Their other modes are added to it."
        )


def _includes_modes(
    tally: Tally, whole: Array, seen: Array, own: Array, parts: Array, beside_day: Array
) -> tuple[Array, Array]:
    """Where the counts show that `TOTAL` includes the other modes, and where that it does not.

    A true total is never below its parts. Election day's count sometimes is, in small precincts
    and for minor candidates, and the modes' share of the vote says how often.
    """
    from scipy.special import bdtrc

    county, file = tally.by("source", "county"), tally.by("source")
    telling, short = seen & (parts > 0), seen & (own < parts - 1e-6)
    share = total(county, seen * parts) / np.maximum(total(county, seen * (own + parts)), 1)
    size, chance = np.maximum(own + parts, 0)[seen].astype(np.int64), np.zeros(len(seen))
    chance[seen] = bdtrc(size // 2, size, share[seen].clip(0, 1))

    def never_short(area: Array, fewest: int) -> Array:
        expected = total(area, chance)
        never: Array = (expected >= fewest) & (total(area, short) <= 0.1 * expected)
        return never

    cases, shorts = total(county, telling), total(county, short)
    alone, added = _by_turnout(tally, whole)
    # Election day may go by any name, and late ballots may be in the total or in the modes alone.
    sums = 2 * total(county, telling & (np.abs(own - parts) <= 0.03 * own)) > cases
    # A slip or two among many true totals shows nothing.
    slips = np.minimum(0.2 * cases, 2 + 0.02 * cases)
    often = shorts >= np.maximum(0.3 * total(county, chance), slips)
    is_day = (cases > 0) & ~sums & (added | often)
    is_all = (cases > 0) & ~is_day & (sums | alone | never_short(county, 5))
    is_all |= ~is_day & (total(county, beside_day) > 0)
    # A county that does not tell goes with the rest of its file, if they agree.
    first = firsts(county)
    days, alls = (np.bincount(file[first], rows[first])[file] for rows in (is_day, is_all))
    is_day |= ~is_all & (days >= 3) & (days > 10 * alls)
    is_all |= ~is_day & (alls >= 10 * days) & ((alls >= 3) | never_short(file, 2))
    return is_all, is_day


def _by_turnout(tally: Tally, rows: Array) -> tuple[Array, Array]:
    """Whether `rows` alone, or else all modes, give the turnout of the county's other offices."""
    office, votes = tally.by("source", "county", "office", "special"), tally.votes
    plain = total(office, ~has_mode(tally) | (tally["level"] > PRECINCT)) == 0
    turnout = largest(tally.by("source", "county"), total(office, votes) * plain)
    alone, added = (np.abs(total(office, counts) - turnout) for counts in (votes * rows, votes))
    return (3 * alone < added) & (turnout > 0), 3 * added < alone


def mark_voting_centres(tally: Tally) -> None:
    """Early-voting sites go by ordinary names, but are large and take no votes on election day."""
    on_day = each(tally.lines["mode"], _is_election_day)
    if not on_day.any():
        return
    place, stated = tally.by("source", "office", "special", "precinct"), has_mode(tally)
    first = firsts(place)
    votes = pd.Series(np.bincount(place, tally.votes * stated))
    opened = pd.Series(np.bincount(place, tally.votes * on_day) > 0)
    county = tally.by("source", "office", "special", "county")[first]
    named = (tally["level"][first] == PRECINCT) & ~tally["pooled"][first]
    usual = votes.where(opened & named).groupby(county).transform("median")
    mostly_open = opened.astype(float).where(named).groupby(county).transform("mean") > 0.6
    centre = ~opened & mostly_open & (votes > np.maximum(1.5 * usual, 1000))
    tally.lines = tally.lines.assign(pooled=tally["pooled"] | centre.to_numpy()[place])


def has_mode(tally: Tally) -> Array:
    return each(
        tally.lines["mode"],
        lambda text: text not in _UNSTATED and not _is_total(text),
    )


def _is_election_day(mode: str) -> bool:
    return bool(
        re.search(
            r"ELEC(?:TION)? ?(?:DAY|NIGHT)|^POLL|^MACHINE|^ED$|^ELECTION$|^NOT ABSENTEE$", mode
        )
    )


def _is_total(mode: str) -> bool:
    return bool(re.fullmatch(_ALL_MODES, mode))
