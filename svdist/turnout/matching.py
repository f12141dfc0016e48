"""Applying a model to people who were asked other questions, or gave other answers."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from svdist.turnout.features import Categories, Curve, Feature
from svdist.turnout.model import TurnoutModel
from svdist.turnout.schooling import common_groups, span_of
from svdist.turnout.survey import Flags, Question, Survey, as_numbers, levels_of, recoded
from svdist.words import first_few

_SYNONYMS = {
    "sex": {"m": "male", "man": "male", "men": "male", "f": "female"}
    | {"woman": "female", "women": "female"},
    "hispanic": {"hispanic": "yes", "non-hispanic": "no", "not hispanic": "no"},
    "race": {"white only": "white", "black only": "black", "asian only": "asian"},
}
_BAND = re.compile(r"(\d+) *(?:(?:-|–|to) *(\d+)|\+|(?:years )?(?:and|or) (?:over|older|up))\D*")
_ONE_YEAR = re.compile(r"(\d+) *(?:years?|yrs?)(?: old)?")
_UNDER = re.compile(r"(?:<|under) *(\d+)\D*")
_OLDEST = 125


@dataclass(frozen=True)
class Matched:
    """A model, and answers in its own codes. `notes` names whatever had to give."""

    model: TurnoutModel
    answers: pd.DataFrame
    notes: list[str]
    source: Callable[[], Survey]  # the model's survey, with any age bands and groups of education


def age_band(text: str) -> tuple[float, float] | None:
    """The youngest and oldest age in a band such as `18-29`, `65+` or `under 18`."""
    if under := _UNDER.fullmatch(text):
        return 0.0, float(under[1]) - 1
    if year := _ONE_YEAR.fullmatch(text):
        return float(year[1]), float(year[1])
    band = _BAND.fullmatch(text)
    return (float(band[1]), float(band[2] or np.inf)) if band else None


def described(
    model: TurnoutModel, answers: pd.DataFrame, meanings: Mapping[str, Mapping[str, str]]
) -> Flags:
    """Rows with some answer that the model can read, unlike a row of units or of sums."""
    named, numbered, too_old = np.zeros((3, len(answers)), dtype=bool)
    for feature in model.features:
        if (name := feature.name) not in answers:
            continue
        question, words = model.questions[name], meanings.get(name, {})
        column = _translated(feature, question, answers[name], words)
        levels, codes = levels_of(column)
        known = feature.knows(levels) & np.array([bool(level) for level in levels])
        if name == "age":
            known |= [bool(age_band(level)) for level in levels]
            too_old = (as_numbers(levels) > _OLDEST)[codes]
        if name == "education":
            known |= [bool(span_of(words.get(level, level))) for level in levels]
        if question.kind == "number":
            numbered |= known[codes]
        else:
            named |= known[codes]
    found: Flags = named | (numbered & ~too_old)
    return found


def match(
    model: TurnoutModel,
    answers: pd.DataFrame,
    meanings: Mapping[str, Mapping[str, str]],
    source: Callable[[], Survey],
) -> Matched | None:
    """None if no question is shared. `meanings` has the words for the codes in `answers`.

    Where questions are missing, the model is trained again without them, on the same rows of its
    `source`. Filling them in with averages would ignore what the other answers say about them.
    """
    usable: dict[str, pd.Series] = {}
    notes, bands = [], None
    schooling: dict[str, str] = {}
    for feature in model.features:
        name = feature.name
        if name not in answers:
            continue
        if name == "age" and (bands := _bands(model.questions[name], answers[name])):
            usable[name] = answers[name]
            continue
        column = _translated(feature, model.questions[name], answers[name], meanings.get(name, {}))
        if name == "age" and isinstance(feature, Curve):
            column = _in_years(column)
        if name == "education" and isinstance(feature, Categories):
            feature, column, schooling = _regrouped(
                feature, model.questions[name], column, meanings.get(name, {})
            )
        fits, note = _coverage(feature, column)
        notes += [note] if note else []
        if fits:
            usable[name] = column
    if not usable:
        return None
    if absent := [name for name in model.questions if name not in answers]:
        notes.append(f"Missing columns: {first_few(absent)}.")

    def banded() -> Survey:
        survey = _banded(source(), bands) if bands else source()
        if not schooling:
            return survey
        grouped = _renamed(survey.answers["education"], schooling)
        return replace(survey, answers=survey.answers.assign(education=grouped))

    if "education" not in usable:
        schooling = {}
    if bands or schooling or len(usable) < len(model.features):
        from svdist.turnout.training import train_model  # most scoring needs no scikit-learn

        how = " alone" if len(usable) < len(model.features) else ""
        model = train_model(banded().only(usable), model.name, model.coding, model.seed)
        how += ", with age in the file's bands" if bands else ""
        how += ", with education in groups that fit both" if schooling else ""
        notes.append(f"The model was trained again on {first_few(usable)}{how}.")
    return Matched(model, pd.DataFrame(usable), notes, banded)


def _translated(
    feature: Feature, question: Question, column: pd.Series, meanings: Mapping[str, str]
) -> pd.Series:
    """`female` becomes the model's `2`, or `2` its `female`."""
    levels, _ = levels_of(column)
    code_of = {words.casefold(): code for code, words in question.meanings.items()}
    synonyms = _SYNONYMS.get(question.name, {})
    words = [meanings.get(level, level).casefold() for level in levels]
    others = [code_of.get(word := synonyms.get(text, text), word) for text in words]
    swap = ~feature.knows(levels) & feature.knows(others)
    return recoded(column, np.where(swap, others, levels).tolist())


def _regrouped(
    feature: Categories, question: Question, column: pd.Series, meanings: Mapping[str, str]
) -> tuple[Categories, pd.Series, dict[str, str]]:
    """Education in groups that fit both sides, if they word it differently; and the model's."""
    levels, _ = levels_of(column)
    known = [*feature.common, *feature.rare]
    ours = {level: span for level in known if (span := span_of(question.meaning(level)))}
    theirs = {
        level: span
        for level in levels
        if level not in known and (span := span_of(meanings.get(level, level)))
    }
    if not (ours and theirs):
        return feature, column, {}
    groups = common_groups([*ours.values(), *theirs.values()])
    names = {level: groups[span] for level, span in ours.items()}
    shared = {level: groups[it] for level, it in theirs.items() if groups[it] in names.values()}
    feature = replace(feature, common=[names.get(level, level) for level in known], rare=[])
    return feature, _renamed(column, names | shared), names


def _renamed(column: pd.Series, names: Mapping[str, str]) -> pd.Series:
    return recoded(column, [names.get(level, level) for level in levels_of(column)[0]])


def _coverage(feature: Feature, column: pd.Series) -> tuple[bool, str | None]:
    """Whether the model knows most of a column's answers, and a note on those that it does not."""
    levels, codes = levels_of(column)
    counts, unseen = np.bincount(codes, minlength=len(levels)), ~feature.knows(levels)
    strange = [repr(levels[at][:30]) if levels[at] else "blank" for at in np.flatnonzero(unseen)]
    given = np.array([bool(level) for level in levels])
    if not given.any() or counts[unseen & given].sum() > counts[given].sum() / 2:
        return False, (
            f"{feature.name} is left out: the model does not know most of its answers "
            f"({first_few(strange or ['blank'], 4)})."
        )
    if strange:
        return True, (
            f"{feature.name}: {counts[unseen].sum():,} of {len(column):,} rows have an answer "
            f"unseen in training ({first_few(strange, 4)}), and count as average."
        )
    if isinstance(feature, Curve):
        values, low, high = as_numbers(levels), feature.knots[0], feature.knots[-1]
        if beyond := counts[(values < low) | (values > high)].sum():
            return True, (
                f"{feature.name}: {beyond:,} of {len(column):,} rows lie outside the training "
                f"range, {low:g} to {high:g}, and count as its nearer end."
            )
    return True, None


def _bands(question: Question, column: pd.Series) -> dict[str, tuple[float, float]] | None:
    """The column's age bands, if it has bands that do not overlap where the model has years."""
    bands = {level: age_band(level) for level in levels_of(column)[0] if level}
    found = {level: band for level, band in bands.items() if band}
    ends = np.array(sorted(found.values())).reshape(-1, 2)
    if (ends[:, 0] == ends[:, 1]).sum() > len(ends) / 2:  # mostly single years
        return None
    apart = (ends[1:, 0] > ends[:-1, 1]).all()
    return found if question.kind == "number" and len(found) == len(bands) and apart else None


def _in_years(column: pd.Series) -> pd.Series:
    """Among single years, `25 years` is 25, `80-84` its middle and `85+` its first year."""
    years = {}
    for level in levels_of(column)[0]:
        if band := age_band(level):
            years[level] = f"{band[0] if np.isinf(band[1]) else sum(band) / 2:g}"
    return _renamed(column, years)


def _banded(survey: Survey, bands: Mapping[str, tuple[float, float]]) -> Survey:
    ages = as_numbers(levels_of(survey.answers["age"])[0])
    names = [
        next((name for name, (low, high) in bands.items() if low <= age < high + 1), "")
        for age in ages
    ]
    return replace(
        survey,
        answers=survey.answers.assign(age=recoded(survey.answers["age"], names)),
        questions={**survey.questions, "age": replace(survey.questions["age"], kind="category")},
    )
