"""Counting every real vote once: what repeats or sums other lines is set aside."""

import re
from typing import Any

import numpy as np
import pandas as pd

from svdist.names import is_statistic, is_write_in, party_of
from svdist.sources.returns.cells import EMPTY
from svdist.sources.returns.coded import Array, each, groups, largest, spread, total
from svdist.sources.returns.places import PRECINCT, is_sum
from svdist.sources.returns.races import PRIMARY, RUNOFF

REPEAT, TOTAL_ROW, NEGATIVE = "repeated row", "total of other rows", "negative count"
IN_TOTAL = "part of a total row"
_NO_MODE = r"(?:OVER|UNDER) ?VOTE|REGISTERED|PERCENT"


class Tally:
    """The lines that still count, and why each of the others does not."""

    def __init__(self, lines: pd.DataFrame) -> None:
        self.lines = lines
        self.aside: list[pd.DataFrame] = []
        self.notes: list[str] = []

    def __getitem__(self, column: str) -> Array:
        return self.lines[column].to_numpy()

    @property
    def votes(self) -> Array:
        return np.nan_to_num(self["votes"])

    def by(self, *columns: str) -> Array:
        return groups(*(self.lines[column] for column in columns))

    def list_aside(self, rows: Array, reason: str) -> None:
        found: dict[str, Any] = {"source": self["source"][rows], "line": self.lines.index[rows]}
        codes = np.zeros(len(found["line"]), dtype=np.int8)
        self.aside.append(pd.DataFrame({**found, "reason": spread([reason], codes)}))

    def set_aside(self, rows: Array, reason: str) -> None:
        if rows.any():
            self.list_aside(rows, reason)
            self.lines = self.lines[~rows]


def drop_other_stages(tally: Tally, open_primary: bool) -> None:
    if open_primary:
        first = (
            (tally.lines["stage"] == PRIMARY) & (tally.lines["office"] != "president")
        ).to_numpy()
        race = tally.by("source", "office", "special", "district")
        later = (total(race, first) > 0) & (tally.lines["stage"] == "").to_numpy()
        stage = np.select([first, later], ["", RUNOFF], tally["stage"])
        tally.lines = tally.lines.assign(stage=pd.Categorical(stage))
    for stage in filter(None, tally.lines["stage"].unique()):
        rows = (tally.lines["stage"] == stage).to_numpy()
        if stage == "recount":
            area = tally.by("office", "special", "district", "county")
            rows = rows & (total(area, tally.lines["stage"] == "") > 0)
        tally.set_aside(rows, stage)


def drop_statistics(tally: Tally) -> None:
    lines = tally.lines
    partyless = each(lines["party"], lambda text: not party_of(text) or is_statistic(text))
    nobody = (lines["candidate"] == "").to_numpy() & partyless & ~tally["write_in"]
    statistic = each(lines["candidate"], is_statistic) & ~tally["by_party"]
    statistic |= each(lines["mode"], lambda text: bool(re.match(_NO_MODE, text)))
    tally.set_aside(statistic | nobody, "not a candidate")


def drop_repeats(tally: Tally) -> None:
    """Equal lines are one line, unless other lines show that two precincts share a name."""
    key = tally.by(
        "source", "race", "district", "precinct", "candidate", "party", "mode", "write_in"
    )
    if key.max(initial=-1) + 1 == len(key):
        return
    same = groups(key, pd.factorize(tally["votes"])[0] + 1)
    copies = np.bincount(same)[same]
    rows, votes, listed = np.bincount(key)[key], tally.votes, ~tally["write_in"]
    place, top = tally.by("source", "race", "precinct"), largest(key, votes)
    # Modes that no column names may come with their total, for every candidate alike.
    summed = (rows > 2) & equal(2 * top, total(key, votes))
    summed &= total(place, listed & ~summed) == 0
    differs = (rows > copies) & listed & ~summed & (tally["level"] == PRECINCT)
    shared = total(place, differs) > 0
    # Where names are shared, as write-ins' are, only a repeat of the whole lot is one.
    by_lot = shared | (~listed & ~summed & (copies > 1))
    lots, telling = np.zeros(place.max() + 1, dtype=np.int64), total(place, by_lot) > 0
    np.gcd.at(lots, place[telling], copies[telling])
    kept = np.where(by_lot, copies // np.maximum(lots[place], 1), 1)
    if shared.any():
        tally.notes.append(
            f"{len(set(tally['precinct'][shared]))} precinct names have several differing rows "
            f"for one candidate, such as {tally['precinct'][np.argmax(shared)]}; these are added."
        )
    inside = summed & (votes < top)
    tally.set_aside(inside, IN_TOTAL)
    tally.set_aside((pd.Series(same).groupby(same).cumcount().to_numpy() >= kept)[~inside], REPEAT)


def drop_candidate_totals(tally: Tally) -> None:
    """A candidate's sum over party lines, and the sum of the write-ins, beside their parts."""
    lines = tally.lines
    named = each(lines["candidate"], is_sum) & ~tally["write_in"]
    stated = each(lines["party"], is_sum) | named
    maybe = each(lines["party"], lambda text: not text or bool(re.search("[/,;+]", text)))
    maybe &= ~tally["write_in"] & ~stated
    if (stated | maybe).any():
        cell, votes = tally.by("source", "race", "precinct", "person"), tally.votes
        own, parts = total(cell, votes * maybe), total(cell, votes * ~(maybe | stated))
        area = tally.by("source", "race", "county", "person")
        same = maybe & (parts > 0) & equal(own, parts)
        usual = total(area, same) > 0.5 * total(area, maybe & (own > 0))
        unmarked = maybe & usual & equal(own, parts) & (total(cell, ~(maybe | stated)) > 0)
        tally.set_aside(unmarked | (stated & (total(cell, ~stated) > 0)), TOTAL_ROW)

    sums = each(tally.lines["candidate"], lambda text: is_write_in(text) and is_sum(text))
    if sums.any():
        place, votes = tally.by("source", "race", "precinct"), tally.votes
        parts = tally["write_in"] & ~sums
        covered = total(place, votes * sums) >= total(place, votes * parts)
        beside = (total(place, sums) > 0) & (total(place, parts) > 0)
        tally.set_aside(beside & np.where(covered, parts, sums), IN_TOTAL)


def drop_foreign_zeros(tally: Tally) -> None:
    """Some files list every district's candidates in every precinct, with no votes."""
    votes = np.abs(tally.votes) + (np.isnan(tally["votes"]) & (tally.lines["flaw"] != EMPTY))
    here = total(tally.by("race", "precinct"), votes)
    if (here == 0).any():
        anywhere = total(tally.by("office", "special", "precinct"), votes)
        tally.set_aside((here == 0) & (anywhere > 0), "precinct votes in another district")


def equal(one: Array, other: Array) -> Array:
    close: Array = np.abs(one - other) < 1e-6
    return close
