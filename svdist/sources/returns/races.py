"""Which race a row belongs to: office, district and stage, however they are spelt."""

import re
from functools import lru_cache
from typing import NamedTuple

from svdist.geography import STATE_NAMES
from svdist.sources.district_labels import DELEGATE, SPELT, TERM, district_label

# The most House seats that each state has had since 2002; the states not listed have one.
_SEATS = {
    state: int(seats)
    for state, seats in re.findall(
        r"(\w\w)(\d+)",
        "AL7 AZ9 AR4 CA53 CO8 CT5 FL28 GA14 HI2 ID2 IL19 IN9 IA5 KS4 KY6 LA7 ME2 MD8 MA10 MI15 "
        "MN8 MS4 MO9 MT2 NE3 NV4 NH2 NJ13 NM3 NY29 NC14 OH18 OK5 OR6 PA19 RI2 SC7 TN9 TX38 UT4 "
        "VA11 WA10 WV3 WI8",
    )
}
RUNOFF, PRIMARY = "runoff", "primary"
# Their December rounds are often labelled as general elections.
DECEMBER_RUNOFFS = ("GA", "LA")
_SPECIAL = r"SPECIAL|UNEXPIRED|VACANCY|PARTIAL|SHORT TERM|REMAINDER"
_STATES = "|".join(sorted(STATE_NAMES.values(), key=len, reverse=True)).upper()
_ASIDES = re.compile(
    rf"\bVOTE (?:FOR .*|1\b)|\b\d+(?:ST|ND|RD|TH) CONGRESS\b(?= .*\d)|\b1\d\d(?:ST|ND|RD|TH)\b"
    rf"|{TERM}|\bROUND \d+|\b\d{{4}}\b|\bCLASS \w+"
    rf"|\b(?:STATE OF )?(?:{_STATES})\b"
)
_FILLER = re.compile(
    rf"\b(?:{_SPECIAL}|OF|THE|FOR|AND|IN|TO|FROM|DISTRICT|DIST|CD|D|NO|AT|LARGE|FULL|TERM|FILL|"
    rf"ELECTION|GENERAL$|RUNOFF|PRIMARY|RECOUNT|PENDING|US|USA|AMERICA|FEDERAL|"
    r"STATEWIDE|RCV|"
    rf"{'|'.join(SPELT)}|\w?\w?\d+\w?\w?)\b"
)
_TITLES = {
    "president": r"(?:ELECTORS? )?PRES(?:IDENT(?:IAL)?)?"
    r"(?: ELECTORS?| VICE| V| PRES(?:IDENT(?:IAL)?)?| VP)*",
    "governor": r"GOV(?:ERNOR)?(?: (?:LT|LIEUT|LIEUTENANT) GOV(?:ERNOR)?)?",
    "senate": r"(?:MEMBER )?SEN(?:ATE|ATORS?)?(?: CONGRESS)?",
    "house": r"(?:(?:MEMBER|HOUSE|REPS?|REPRES[A-Z]*IVES?|CONG|CONGRESS[A-Z]*)\b ?)+",
}


class Office(NamedTuple):
    name: str = ""
    district: int = 0
    special: bool = False
    # "House" or "Senate" alone, which may be a state's own.
    bare: bool = False


@lru_cache(maxsize=20_000)
def office_of(title: str) -> Office:
    """The office in a title such as `U.S. Representative District 1`; nameless if none of ours."""
    if len(title) > 200 or not re.search(r"(?i)pres|gov|sen|house|rep|cong", title):
        return Office()
    words = " ".join(re.findall(r"[A-Z\d]+", title.upper()))
    words = re.sub(r"\b(?:U S|UNITED STATES?)\b ?|^US(?=HOUSE|SEN|REP|PRES)", "US ", words)
    core = _ASIDES.sub(lambda found: "CONGRESS" * ("CONGRESS" in found[0]), words)
    rest = " ".join(_FILLER.sub("", core).split())
    for name, pattern in _TITLES.items():
        if re.fullmatch(pattern, rest):
            federal = re.search(r"\b(?:US|FEDERAL|CONG|CONGRESS\w*)\b", words)
            bare = name in ("house", "senate") and not federal
            if bare and re.search(rf"\b(?:{_STATES}) (?:HOUSE|SEN|REP)", words):
                break
            short = name == "senate" and bool(re.search(r"\b(?:[24]|TWO|FOUR) (?:YEAR|YR)", words))
            district = 0 if name == "president" else district_of(core)
            return Office(name, district, is_special(words) or (short and not bare), bare)
    # Georgia tells its two seats apart by their holders' names.
    holder = re.fullmatch(r"(?i)(U\.? ?S\.? Senat\w+) \(([A-Z .]+)\)(.*)", title)
    if holder and not re.search(r"(?i)shadow|vot|ballot|^(?:dem|rep)", holder[2]):
        return office_of(holder[1] + holder[3])
    return Office()


def district_of(text: str) -> int:
    """The House district that a label names, or 0."""
    # Some files mark a special election in the district.
    number = district_label(re.sub(rf"(?<=\d)\W*(?:{_SPECIAL}).*", "", text.upper())).number or 0
    # The Census writes the state's code before the district.
    number = number % 100 if number >= 1000 else number
    return 1 if number == DELEGATE else number


def seats(state: str, cycle: int) -> int:
    """No fewer than the state's House seats, and 1 just when it votes at large."""
    return 1 if state == "MT" and 1992 <= cycle < 2022 else _SEATS.get(state, 1)


def has_open_primary(state: str, cycle: int) -> bool:
    """Whether all of Congress's candidates meet in a "primary" on election day."""
    return state == "LA" and cycle < 2026 and cycle not in (2008, 2010)


def is_special(text: str) -> bool:
    return bool(re.search(_SPECIAL, text.upper()))


def is_true(text: str) -> bool:
    return text.upper() in ("TRUE", "T", "YES", "Y", "1", "1.0", "WAHR", "VRAI", "VERDADERO")


def stage_of(text: str) -> str:
    """Why rows so labelled are not the general election's first count; empty if they are."""
    text = text.upper().replace("_", " ")
    for reason, pattern in {
        PRIMARY: r"\bPRI(?:M|MARY)?\b|\bCAUCUS\b",
        RUNOFF: r"RUN.?OFF",
        "recount": r"RECOUNT",
        "later ranked-choice round": r"\b(?:ROUND|CHOICE|RANK) ?(?:[2-9]|1\d|FINAL|LAST)\b|"
        r"\b(?:[2-9]\w\w|SECOND|THIRD|FOURTH|FIFTH|FINAL) (?:ROUND|CHOICE)",
    }.items():
        if re.search(pattern, text):
            return reason
    return ""
