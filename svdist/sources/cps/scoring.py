"""Using a stored model: people's probabilities, and expected turnout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import pandas as pd

from svdist.catalog import CatalogLike, Entry, Snapshot, as_catalog
from svdist.errors import InputError, unknown
from svdist.files import PathLike
from svdist.model.mixture import Floats
from svdist.sources.cps import codebook
from svdist.sources.cps.cells import (
    among,
    answers_in,
    in_common_form,
    named_column,
    read_people,
    rows_of,
    total_rows,
)
from svdist.sources.cps.counts import adult_shares, margins
from svdist.sources.cps.official import read_official
from svdist.sources.cps.records import chosen_survey, load_survey
from svdist.sources.cps.status import barred
from svdist.sources.reading import first_column
from svdist.sources.tabular import Rows, find_sheets
from svdist.turnout.matching import Matched, match
from svdist.turnout.model import TurnoutModel, logistic
from svdist.turnout.survey import Flags
from svdist.turnout.weights import official_shifts
from svdist.words import first_few

_COUNT = ("count", "population", "n", "people", "cvap")


@dataclass(frozen=True)
class Scored:
    """`notes` says which model was used, and names every column or answer that it had to pass."""

    table: pd.DataFrame
    notes: list[str]


@dataclass(frozen=True)
class Scorer:
    """A stored model. Get one from `turnout_model`."""

    model: TurnoutModel
    _snapshot: Snapshot
    _survey: Entry

    def score(self, people: pd.DataFrame | PathLike, official: PathLike | None = None) -> Scored:
        """The people's own columns and `probability`, which is 0 for those who may not vote.

        With a table of `official` turnout, each state's level is corrected for over-reporting.
        """
        rows = _rows(people)
        probability, _, notes = self._probabilities(rows, official)
        if isinstance(people, pd.DataFrame):
            table = people
        else:
            header = find_sheets(people)[0].header
            headings = dict(zip(header.names, map(str.strip, header.cells), strict=True))
            table = rows.frame.astype(str).rename(columns=headings)
        if "probability" in rows.frame:
            raise InputError(f"{rows.name} already has a column probability. Rename it.")
        if (totals := total_rows(rows)).any():
            notes.append(f"Rows of totals, left without a probability: {totals.sum():,}.")
        return Scored(table.assign(probability=np.where(totals, np.nan, probability)), notes)

    def expect(
        self,
        counts: pd.DataFrame | PathLike,
        by: str | Sequence[str] = (),
        count: str | None = None,
        official: PathLike | None = None,
    ) -> Scored:
        """Eligible adults, expected voters and turnout in each group of a table of counts."""
        rows = _rows(counts)
        groups = [named_column(rows, name) for name in ([by] if isinstance(by, str) else by)]
        common = codebook.common_names(rows.frame.columns)
        asked = [name for name in rows.frame.columns if name in {*common, *self.model.questions}]
        totals = total_rows(rows) | margins(rows, [*groups, *asked])
        rows = replace(rows, frame=rows.frame[~totals])
        if not (counted := named_column(rows, count) if count else first_column(rows, _COUNT)):
            raise InputError(f"{rows.name} has no column count. Name the counts with --count.")
        people = rows.numbers(counted, counts=True)
        if (wrong := ~(people >= 0)).any():
            raise rows.error(wrong.idxmax(), f"{counted} is negative or empty. Correct it.")
        aged = next((spelled for spelled, ours in common.items() if ours == "age"), None)
        adult = adult_shares(rows.name, answers_in(rows, aged)) if aged else np.ones(len(people))
        probability, eligible, notes = self._probabilities(rows, official)
        if (adult < 1).any():
            notes.append("An age band that begins below 18 counts for its share of adult years.")
        people = people * adult
        if totals.any():
            notes.append(f"Rows of totals, passed over: {totals.sum():,}.")
        cells = pd.DataFrame(
            {"eligible": people * eligible, "expected_voters": people * probability}
        )
        keys = [rows.frame[name].astype(str) for name in groups]
        table = (
            cells.groupby(keys, sort=False).sum().reset_index()
            if keys
            else cells.sum().to_frame().T
        )
        return Scored(table.assign(turnout=table["expected_voters"] / table["eligible"]), notes)

    def _probabilities(
        self, rows: Rows, official: PathLike | None
    ) -> tuple[Floats, Flags, list[str]]:
        model, (_, cycle, name) = self.model, self._survey.key.slot
        common = codebook.common_names(rows.frame.columns)
        columns = {
            ours: in_common_form(ours, spelled, answers_in(rows, spelled), None)
            for spelled in rows.frame.columns
            if (ours := common.get(spelled, spelled)) in {*model.questions, *common.values()}
        }
        eligible = ~barred(columns, len(rows.frame))
        if aged := next((spelled for spelled, ours in common.items() if ours == "age"), None):
            eligible &= ~among(answers_in(rows, aged), "-1")
        notes = [f"Model: {model.name}, coding {model.coding}, trained on {name} ({cycle})."]
        if not eligible.any():
            raise InputError(f"{rows.name} has no adult citizen. Check its ages and citizenship.")
        if not eligible.all():
            notes.append(
                f"{np.sum(~eligible):,} of {len(eligible):,} rows are children, non-citizens or "
                "empty records: their probability is 0."
            )
        answers = pd.DataFrame({ours: column[eligible] for ours, column in columns.items()})
        meanings = {ours: codebook.meanings_of(ours) for ours in columns}
        matched = match(model, answers, meanings, lambda: load_survey(self._snapshot, self._survey))
        if matched is None:
            raise InputError(
                f"{rows.name} has no column that the model can use. It was trained on "
                f"{first_few(model.questions, 20)}; the view turnout_coefficients lists the "
                "answers that it knows."
            )
        log_odds = matched.model.log_odds(matched.answers)
        if official:
            log_odds += _shifts(rows, answers, matched, official)
            notes.append("Each state is shifted to its official turnout.")
        elif model.coding == "eligible":
            notes.append(
                "These are chances of reporting a vote, which run above official turnout; "
                "--official corrects that."
            )
        probability = np.zeros(len(eligible))
        probability[eligible] = logistic(log_odds)
        return probability, eligible, [*notes, *matched.notes]


def _shifts(rows: Rows, answers: pd.DataFrame, matched: Matched, official: PathLike) -> Floats:
    if matched.model.coding != "eligible" or "state" not in answers:
        raise InputError("--official needs a state column and the coding eligible.")
    survey = matched.source()
    shares = read_official(official, survey.cycle)
    known = official_shifts(survey, matched.model.log_odds(survey.answers), shares)
    states = answers["state"].astype(str)
    if (lacking := ~states.isin(list(known))).any():
        state = states[lacking].iloc[0]
        source = (
            f"{survey.name} has no respondents"
            if state in shares
            else "there is no official turnout"
        )
        raise rows.error(
            lacking.idxmax(), f"{source} for the state {state!r}. Add it, or drop the row."
        )
    return np.array(states.map(known), dtype=np.float64)


def turnout_model(
    catalog: CatalogLike = None,
    *,
    model: str | None = None,
    cycle: int | None = None,
    survey: str | None = None,
    coding: str = "eligible",
) -> Scorer:
    """By default the latest cycle's model with the lowest log loss on its validation rows."""
    snapshot = as_catalog(catalog).snapshot(must_exist=True)
    if coding not in ("eligible", "report"):
        raise unknown("coding", coding, ["eligible", "report"])
    source = chosen_survey(_modelled(snapshot, coding, cycle), cycle, survey)
    _, year, name = source.key.slot
    named = {entry.key.slot[4]: entry for entry in snapshot.current("turnout", year, name, coding)}
    if not named:
        raise InputError(
            f"No model of the coding {coding} was trained on {name} ({year}) as it is now stored. "
            "Run a job with a [turnout] table (`svdist run jobs/turnout.toml`), or choose another "
            "survey with --cycle."
        )
    if model is None:
        tuned = snapshot.read("turnout_models", list(named.values()))
        model = tuned["model"].iloc[int(tuned["validation_log_loss"].argmin())]
    if model not in named:
        raise unknown("stored model", model, named)
    text = snapshot.read("turnout_parameters", [named[model]])["parameters"].iloc[0]
    return Scorer(TurnoutModel.from_json(text), snapshot, source)


def _modelled(snapshot: Snapshot, coding: str, cycle: int | None) -> list[Entry]:
    """The surveys that a user may mean, also those corrected or added since the last training."""
    stored = snapshot.ledger.records
    models = {
        name: tuple(it.slot[1:3])
        for name, it in stored.items()
        if it.slot[0] == "turnout" and it.slot[3] == coding
    }
    if not models:
        raise InputError(
            f"The catalog has no turnout model of the coding {coding}. Run `svdist ingest cps`, "
            "then a job with a [turnout] table, such as jobs/turnout.toml."
        )
    since = set(takewhile(lambda name: name not in models, reversed(stored)))
    return [
        entry
        for entry in snapshot.current("cps")
        if cycle or entry.key.slot[1:] in models.values() or entry.key.id in since
    ]


def _rows(people: pd.DataFrame | PathLike) -> Rows:
    return rows_of(people) if isinstance(people, pd.DataFrame) else read_people(people, ())
