"""The same votes in two files: the file ingested later counts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from svdist.sources.returns.areas import compare_areas, compare_counties
from svdist.sources.returns.coded import Array, groups, largest, total
from svdist.sources.returns.counting import Tally
from svdist.sources.returns.modes import has_mode
from svdist.sources.returns.sources import Source


def drop_overlaps(tally: Tally, sources: Sequence[Source]) -> None:
    """The numbers of `sources` rise with their recency."""
    names = [source.name for source in sources]
    _set_aside(tally, compare_areas(tally, sources), names)
    adding = np.array([source.answers.overlap == "add" for source in sources])
    _drop_same_precincts(tally, names, adding[tally["source"]])
    _set_aside(tally, compare_counties(tally), names)


def _drop_same_precincts(tally: Tally, names: Sequence[str], added: Array) -> None:
    """Files may divide a precinct by mode, by party line or by candidate; the rest overlaps."""
    source, stated = tally["source"], has_mode(tally)
    cell = tally.by("office", "special", "precinct", "person")
    if (largest(cell, source) == source).all() and not _moved(tally).any():
        return
    mode = (tally.lines["mode"].cat.codes.to_numpy() + 1) * stated
    # A row without a mode covers every mode, and a table's row every party line.
    by_mode = total(cell, ~stated) == 0
    line = groups(cell, mode * by_mode)
    party = np.where(tally["label"] < 2, tally["label"], 2)
    labelled = total(line, tally["by_party"] | (tally["label"] == 3)) == 0
    line = groups(line, party * labelled)
    winner = np.maximum(source, largest(line, source * ~added))
    # When a later file has a precinct's leading candidates, it also speaks for the minor ones.
    place, votes = tally.by("source", "race", "precinct"), tally.votes
    replaced = total(place, votes * (winner > source)) > 0.6 * total(place, votes)
    minor = replaced & (tally["label"] > 1) & ~by_mode
    winner = np.where(minor, largest(place, winner), winner)
    moved = _moved(tally)
    winner[moved] = largest(tally.by("office", "special", "precinct"), source)[moved]
    _set_aside(tally, winner, names)


def _moved(tally: Tally) -> Array:
    """Lines whose precinct a later file puts in another district, with the very same votes."""
    place, source = tally.by("source", "race", "precinct"), tally["source"]
    size = total(place, tally.votes)
    counts = (size, *(total(place, tally.votes * (tally["label"] == party)) for party in (0, 1)))
    codes = (pd.factorize(count.round(6))[0] for count in counts)
    twin = groups(tally.by("office", "special", "precinct"), *codes)
    moved: Array = (largest(twin, source) > source) & (size > 0)
    moved &= largest(groups(twin, tally["race"]), source) == source
    return moved


def _set_aside(tally: Tally, winner: Array, names: Sequence[str]) -> None:
    beaten = winner != tally["source"]
    for number in np.unique(winner[beaten]):
        tally.list_aside(beaten & (winner == number), f"also in {names[number]}")
    tally.lines = tally.lines[~beaten]
