"""Which spellings are one candidate, and which candidates are the two nominees."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from svdist.names import TICKETS, Name, name_of, party_of, same_given_name, same_surname
from svdist.sources.returns.coded import Array, each, firsts, groups, largest, total
from svdist.sources.returns.counting import Tally

PARTIES = ("dem", "rep")
_LABELS = ("dem", "rep", "other", "")
# Spellings are matched only with a race's leaders: the rest are "other" however they are spelt.
_LEADERS = 8
# Where one candidate may have several parties' lines.
_FUSION = ("CT", "NY", "OR", "SC", "VT")


@dataclass
class Person:
    name: Name
    spelling: str
    party: str
    votes: float
    ids: list[int] = field(default_factory=list)


@dataclass
class Race:
    office: str
    special: bool
    district: int
    # Without write-ins, and by votes.
    people: list[Person]
    votes: float
    nominees: dict[str, Person] = field(default_factory=dict)

    def __str__(self) -> str:
        seat = f" {self.district}" if self.office == "house" else ""
        return f"{self.office}{seat}{' (special)' * self.special}"

    def nominate(self) -> None:
        for party in PARTIES:
            if own := self._of(party):
                self.nominees[party] = own[0]

    @property
    def unfit(self) -> str | None:
        """Why this is no contest between one Democrat and one Republican."""
        rivals = [len(self._of(party, share=0.05)) for party in PARTIES]
        if len(self.nominees) == 2:
            if max(rivals) > 1:
                return "several of one party"
            last = min(person.votes for person in self.nominees.values())
            beaten = any(p.votes > last for p in self.people if p.party not in PARTIES)
            return "third candidate" if beaten else None
        if max(rivals) > 1:
            return "same party"
        leaders = [person for person in self.people[:2] if person.votes > 0.1 * self.votes]
        return "party unknown" if any(not person.party for person in leaders) else "uncontested"

    def _of(self, party: str, share: float = 0.002) -> list[Person]:
        # A sliver of the vote is a write-in that the file does not mark.
        return [p for p in self.people if p.party == party and p.votes > share * self.votes]


def with_people(tally: Tally, state: str) -> None:
    """Number the candidates of each race, in the column `person`."""
    lines = tally.lines
    label = _labels(lines)
    unnamed = tally["by_party"] | (lines["candidate"] == "").to_numpy()
    namesake = _namesakes(tally, label) & ~unnamed & (state not in _FUSION)
    spelling = groups(
        tally["race"], lines["candidate"], unnamed, (label + 1) * (unnamed | namesake)
    )
    first = firsts(spelling)
    spellings = pd.DataFrame(
        {
            "race": tally["race"][first],
            "text": lines["candidate"].iloc[first].to_numpy(),
            "ticket": lines["office"].iloc[first].isin(TICKETS).to_numpy(),
            "votes": np.bincount(spelling, tally.votes),
            "lean": np.sign(np.bincount(spelling, (label == 0) * 1.0 - (label == 1))),
            "label": label[first],
            "unnamed": unnamed[first],
        }
    ).sort_values(["unnamed", "votes", "text"], ascending=[True, False, True])
    place = tally.by("source", "precinct")
    order = np.argsort(spelling, kind="stable")
    bounds = np.searchsorted(spelling[order], np.arange(len(first) + 1))

    def places(ids: list[int]) -> Array:
        return np.concatenate([place[order[bounds[at] : bounds[at + 1]]] for at in ids])

    person = np.arange(len(first), dtype=np.int32)
    known: dict[int, list[Person]] = {}
    for at, race, text, ticket, _, lean, own_label, nameless in spellings.itertuples():
        name = Name(()) if nameless else name_of(text, ticket)
        party = _LABELS[own_label] if nameless else {1: "dem", -1: "rep", 0: ""}[lean]
        people = known.setdefault(race, [])
        for other in people:
            likeness = min(_likeness(name, party, other), 1 if namesake[first[at]] else 2)
            if likeness == 2 or (likeness and not np.isin(places([at]), places(other.ids)).any()):
                other.ids.append(at)
                person[at] = other.ids[0]
                break
        else:
            if len(people) < _LEADERS or nameless:
                people.append(Person(name, text, party, 0, [at]))
    tally.lines = lines.assign(person=person[spelling], label=label)


def _namesakes(tally: Tally, label: Array) -> Array:
    """Lines of a bare surname that most ballots list under two parties."""
    bare = each(tally.lines["candidate"], lambda text: len(name_of(text).words) == 1)
    bare &= (label < 3) & ~tally["write_in"]
    if not bare.any():
        return bare
    name, ballot = tally.by("race", "candidate"), tally.by("race", "candidate", "precinct")
    twice = total(ballot, bare & (largest(ballot, label * bare) != label)) > 0
    return bare & (2 * total(name, bare & twice) > total(name, bare))


def _likeness(name: Name, party: str, other: Person) -> int:
    """2: the same person. 1: the same, unless both stand on one precinct's ballot. 0: not."""
    if not name.words or not other.name.words:
        # A party's name beside its nominee's is a count of straight tickets.
        sure = 1 if any(one.party and not one.words for one in (name, other.name)) else 2
        return sure * (party == other.party and party in PARTIES)
    if name.words == other.name.words:
        return 2
    rivals = {party, other.party} == set(PARTIES)
    if not same_surname(name, other.name):
        shared = {word for word in name.words if len(word) > 3} & set(other.name.words)
        heads_ticket = name.words[0] == other.name.surname and party in ("", other.party)
        return int(heads_ticket or (bool(shared) and party == other.party and party in PARTIES))
    if not same_given_name(name, other.name):
        return int(not rivals and (party == other.party or not party))
    full = (
        min(len(name.words), len(other.name.words)) > 1
        and name.initial == other.name.initial
        and same_given_name(name, other.name, strict=True)
    )
    return 2 if full and not rivals and name.surname == other.name.surname else int(not rivals)


def races_in(tally: Tally) -> dict[int, Race]:
    """Each race with its candidates. A candidate's party is the one that most precincts give."""
    lines, votes, label = tally.lines, tally.votes, tally["label"]
    person = groups(tally["person"])
    first = firsts(person)
    ballot = groups(person, tally.by("source", "precinct"))
    listed = ~tally["write_in"]

    def precincts(rows: Array) -> Array:
        seen = np.bincount(ballot, rows & listed) > 0
        return np.bincount(person[firsts(ballot)], seen)

    dem, rep, labelled = (precincts(rows) for rows in (label == 0, label == 1, label < 3))
    # A nominee of both parties is in as many precincts for each; the votes then decide.
    lean = np.bincount(person, votes * listed * ((label == 0) * 1.0 - (label == 1)))
    lean = np.where(np.minimum(dem, rep) > 0.5 * labelled, lean, (dem - rep) + np.sign(lean) / 2)
    party = np.select(
        [labelled == 0, 2 * np.maximum(dem, rep) < labelled, lean > 0, lean < 0],
        ["", "other", "dem", "rep"],
        "other",
    )
    spelling = groups(person, lines["candidate"])
    spelt = firsts(spelling)
    texts = lines["candidate"].iloc[spelt].tolist()
    usual: dict[int, str] = {}
    for _, text, number in sorted(
        zip(-np.bincount(spelling, votes), texts, person[spelt], strict=True)
    ):
        usual[number] = usual.get(number) or text

    counts, race_votes = np.bincount(person, votes), np.bincount(tally["race"], votes)
    on_ballot = np.bincount(person, votes * listed) >= counts / 2
    races: dict[int, Race] = {}
    about = lines[["race", "office", "special", "district", "person"]].iloc[first].values.tolist()
    for at in sorted(range(len(first)), key=lambda at: (-counts[at], usual[at])):
        number, office, special, district, own = about[at]
        if number not in races:
            races[number] = Race(
                office, special, district * (office == "house"), [], race_votes[number]
            )
        if on_ballot[at]:
            name = name_of(usual[at], office in TICKETS)
            races[number].people.append(Person(name, usual[at], str(party[at]), counts[at], [own]))
    for race in races.values():
        # Some files call every candidate nonpartisan.
        if not any(person.party in PARTIES for person in race.people):
            for candidate in race.people:
                candidate.party = ""
    return races


def _labels(lines: pd.DataFrame) -> Array:
    label = each(lines["party"], lambda text: _LABELS.index(party_of(text)), np.int8)
    in_name = each(lines["candidate"], lambda text: _LABELS.index(name_of(text).party), np.int8)
    return np.where(label == _LABELS.index(""), in_name, label)
