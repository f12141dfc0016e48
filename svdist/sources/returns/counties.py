"""One name for each county, and another for the independent city that shares it."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import pandas as pd

from svdist.errors import InputError
from svdist.sources.returns.coded import firsts, groups, spread
from svdist.sources.returns.sources import Source

_SHARED = {
    "MD": ("BALTIMORE",),
    "MO": ("ST LOUIS",),
    "VA": ("BEDFORD", "FAIRFAX", "FRANKLIN", "RICHMOND", "ROANOKE"),
}
_STEMS = frozenset(stem for stems in _SHARED.values() for stem in stems)
# The Census numbers a state's independent cities from here.
_FIRST_CITY = 510
_BARE, _COUNTY, _CITY = "", "COUNTY", "CITY"


def _key(name: str, state: str) -> str:
    """The same for `St. Mary's County` and `SAINT MARYS`, or for `De Kalb` and `DeKalb`."""
    stem, form = _parts(name)
    # Carson City and Virginia's other cities are written with and without the word.
    optional = state in ("NV", "VA") and stem not in _STEMS
    stem = stem.removesuffix(" CITY") if optional else stem + form * (form == _CITY)
    return stem.replace(" ", "")


def has_namesake(name: str) -> bool:
    """Whether a county and an independent city share this name."""
    return _parts(name)[0] in _STEMS


def by_census_code(name: str, code: str, state: str) -> str:
    """A bare name with the `City` that its county code implies."""
    stem, form = _parts(name)
    digits = re.fullmatch(r"(?:\d\d\D?)?(\d{3})(?:[.,]0+)?", code)
    city = digits and int(digits[1]) >= _FIRST_CITY
    return f"{name} {_CITY}" if city and form == _BARE and stem in _SHARED.get(state, ()) else name


def with_cities(names: Collection[str], stems: Collection[str] = _STEMS) -> dict[str, str]:
    """One file's names. Beside `Baltimore County`, `Baltimore` is the city."""
    parts = {name: _parts(name) for name in names}
    written = set(parts.values())
    return {
        name: f"{stem} {_CITY}"
        if stem in stems and (form == _CITY or (form == _BARE and (stem, _COUNTY) in written))
        else name
        for name, (stem, form) in parts.items()
    }


def with_counties(lines: pd.DataFrame, sources: Sequence[Source]) -> pd.DataFrame:
    """Each county as the latest file that has it spells it."""
    ids = groups(lines["source"], lines["county"])
    pairs = lines[["source", "county"]].iloc[firsts(ids)].values.tolist()
    given: list[set[str]] = [set() for _ in sources]
    for number, name in pairs:
        given[number].add(name)
    state = sources[0].state
    stems = _SHARED.get(state, ())
    meant = [with_cities(names, stems) for names in given]
    for stem in stems:
        forms = [{form for own, form in map(_parts, names) if own == stem} for names in given]
        for number, source in enumerate(sources):
            if forms[number] == {_BARE} and _is_city(stem, forms, source.name):
                bare = [name for name in given[number] if _parts(name)[0] == stem]
                meant[number] |= dict.fromkeys(bare, f"{stem} {_CITY}")
    names = [meant[number][name] for number, name in pairs]
    spelling = {
        _key(name, state): name
        for _, name in sorted(zip((number for number, _ in pairs), names, strict=True))
    }
    return lines.assign(county=spread([spelling[_key(name, state)] for name in names], ids))


def _is_city(stem: str, forms: list[set[str]], file: str) -> bool:
    """What a file that has only the bare name means, by how the other files write the two."""
    alone = {form for own in forms if len(own) == 1 for form in own} - {_BARE}
    beside = {form for own in forms if _BARE in own for form in own} - {_BARE}
    taken = alone or beside
    if len(taken) == 2 or (not taken and any(len(own) > 1 for own in forms)):
        name = stem.title()
        raise InputError(
            f"{file} has the county {name}, which may be {name} County or the independent city; "
            f"other files have both. Write {name} County or {name} City in its county column."
        )
    return taken == {_COUNTY}


def _parts(name: str) -> tuple[str, str]:
    plain = re.sub("['’\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.upper()))
    words = " ".join(re.findall(r"\w+", plain.replace("&", " AND ").replace("_", " ")))
    words = re.sub(r"\bSAINT\b", "ST", words)
    stem = re.sub(r"^CITY OF | CITY(?: OF)?$| (?:COUNTY|CO|PARISH)$", "", words)
    if stem == words:
        return stem, _BARE
    return stem, _CITY if "CITY" in words.replace(stem, "") else _COUNTY
