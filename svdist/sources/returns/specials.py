"""Special elections that share a ballot with the regular one, and are not marked."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from svdist.errors import InputError
from svdist.names import is_write_in, name_of, same_given_name
from svdist.sources.returns.coded import Array, each, firsts, groups, largest, recode, total
from svdist.sources.returns.counting import Tally
from svdist.sources.returns.places import PRECINCT
from svdist.sources.returns.sources import Source
from svdist.words import listing

_CONGRESS = ("house", "senate")
# The share of two races' votes that each of their nominees has.
_LEADING = 0.08
# Several of each party's candidates meet in one general election.
_OPEN_FIELDS = ("AK", "LA")


def mark_specials(tally: Tally, sources: Sequence[Source]) -> None:
    """By their candidates: those that the user names, and those that other counties mark."""
    lines, special = tally.lines, tally["special"].copy()
    for number, source in enumerate(sources):
        for name in source.answers.special:
            special |= _lines_of(name, lines) & (tally["source"] == number)
    if not special.any():
        return
    seat = groups(lines["office"], tally["district"] * (lines["office"] == "house").to_numpy())
    area = groups(seat, tally["source"], lines["county"])
    marked = total(area, special) > 0
    if (told := special & ~tally["special"]).any():
        _refuse_uneven(tally, groups(seat, tally["source"]), special, told, sources)
    person = groups(seat, recode(lines["candidate"], _surname_and_initial))
    named = each(lines["candidate"], _surname_and_initial) & ~tally["write_in"]
    apart = named & marked & (total(area, named & ~special) > 0)
    only_there = (total(person, apart & special) > 0) & (total(person, apart & ~special) == 0)
    tally.lines = lines.assign(special=special | (named & only_there & ~marked))


def _surname_and_initial(text: str) -> str:
    name = name_of(text)
    return f"{name.surname} {name.initial}" if name.words and not is_write_in(text) else ""


def _lines_of(name: str, lines: pd.DataFrame) -> Array:
    def is_theirs(text: str) -> bool:
        one, other = name_of(name), name_of(text)
        return one.surname == other.surname != "" and same_given_name(one, other, strict=True)

    theirs: Array = each(lines["candidate"], is_theirs) & lines["office"].isin(_CONGRESS).to_numpy()
    return theirs & ~lines["write_in"].to_numpy()


def check_names(names: Sequence[str], sources: Sequence[Source]) -> None:
    """Each name given with `--special` must be one candidate's."""
    for name in names:
        seats = set()
        for source in sources:
            lines = source.lines()
            offices = lines.loc[_lines_of(name, lines), "office"].unique()
            seats |= {f"{source.state} {source.cycle} {office}" for office in offices}
        if len(seats) != 1:
            found = f"stands in {listing(sorted(seats))}" if seats else "is not in these files"
            raise InputError(f"--special {name} {found}. Give the name in full, as in the file.")


def _refuse_uneven(
    tally: Tally, seat: Array, special: Array, told: Array, sources: Sequence[Source]
) -> None:
    """Races on one ballot draw about as many votes, unless a candidate is in the wrong one."""
    own, rest = (total(seat, tally.votes * rows) for rows in (special, ~special))
    if (uneven := told & (rest > 0) & (np.abs(own - rest) > 0.1 * (own + rest))).any():
        at = int(np.argmax(uneven))
        raise InputError(
            f"{sources[tally['source'][at]].name}: the special {tally['office'][at]} race would "
            f"have {own[at]:,.0f} votes and the regular one {rest[at]:,.0f}. Give --special for "
            "every candidate in the special election, and for no other."
        )


def refuse_repeated_race(tally: Tally, sources: Sequence[Source]) -> None:
    """The same candidates may stand for the rest of a term and for the next."""
    key = tally.by("source", "race", "precinct", "candidate", "party", "mode", "write_in")
    pair = (np.bincount(key)[key] == 2) & (tally["level"] == PRECINCT)
    if not pair.any():
        return
    # A state's file may mark the special election in all its counties but one.
    votes, area = tally.votes, tally.by("source", "race", "county")
    twice = total(key, votes)
    # Two modes that no column names differ far more.
    pair &= tally.lines["office"].isin(_CONGRESS).to_numpy() & (largest(key, votes) < 0.53 * twice)
    precincts = np.bincount(area[firsts(groups(area, tally.lines["precinct"]))])[area]
    pair &= (total(area, votes * pair) > 0.8 * total(area, votes)) & (precincts >= 3)
    if pair.any():
        one, other = (row for _, row in tally.lines[key == key[np.argmax(pair * votes)]].iterrows())
        raise InputError(
            f"{sources[one['source']].name}, lines {one.name} and {other.name}: "
            f"{one['candidate']} has two {one['office']} counts in {one['precinct']}, "
            f"{one['votes']:,.0f} and {other['votes']:,.0f}, as in most precincts. If one is a "
            "special election, write Special in its office; if a recount, remove it; if they are "
            "voting modes, name them in a column mode. --office takes another office alone."
        )


def refuse_two_races(tally: Tally, sources: Sequence[Source]) -> None:
    """Two races under one title have too many leading candidates, and twice the turnout."""
    lines, votes = tally.lines, tally.votes
    race, person = tally.by("source", "race"), tally.by("source", "person")
    share = total(person, votes) / np.maximum(total(race, votes), 1)
    leading = (share > _LEADING) & ~tally["write_in"] & lines["office"].isin(_CONGRESS).to_numpy()
    first = firsts(person)
    for number in np.flatnonzero(np.bincount(race[first], leading[first]) >= 3):
        rows = race == number
        line = lines.iloc[int(np.argmax(rows))]
        by_precinct = lines[rows & leading].groupby("precinct", observed=True)["person"]
        on_ballot = by_precinct.nunique().median()
        own = lines[rows].groupby("precinct", observed=True)["votes"].sum()
        others = lines[(lines["source"] == line["source"]) & (lines["office"] != line["office"])]
        ballots = others[(others["votes"] > 0) & ~others["write_in"]].groupby(
            ["precinct", "office", "special"], observed=True
        )
        # Half the voters may pass over a candidate who is unopposed.
        turnout = ballots["votes"].sum()[ballots["person"].nunique() > 1]
        ratio = (own / turnout.groupby("precinct", observed=True).max()).dropna()
        source = sources[line["source"]]
        if len(ratio):
            two = on_ballot >= 3 and ratio.median() > 1.7
        else:
            two = on_ballot >= 4 and line["office"] == "senate" and source.state not in _OPEN_FIELDS
        if two and not (line["special"] and not len(ratio)):
            field = lines[rows & ~tally["write_in"]].assign(share=share[rows & ~tally["write_in"]])
            field = field.drop_duplicates("person").sort_values("share", ascending=False)
            raise InputError(
                f"{source.name}, line {line.name}: two {line['office']} races share one title, "
                f"with {listing(field['candidate'].tolist(), most=10)}. Give --special NAME for "
                "each candidate in the special election, or take another office with --office."
            )
