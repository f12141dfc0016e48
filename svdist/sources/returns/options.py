"""What the user may say about files that do not say it themselves."""

from dataclasses import dataclass

from svdist.errors import InputError, unknown
from svdist.geography import postal_code

OFFICES = ("house", "senate", "president", "governor")
OVERLAPS = ("replace", "add")
SHAPES = (".shp", ".gpkg", ".geojson", ".json")
YEARS = range(1788, 2101)


@dataclass(frozen=True)
class Columns:
    """Names of columns in a wide table or a shapefile. Several columns of votes are added up."""

    precinct: str | None = None
    county: str | None = None
    district: str | None = None
    dem: tuple[str, ...] = ()
    rep: tuple[str, ...] = ()
    other: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for party in ("dem", "rep", "other"):
            given = getattr(self, party)
            object.__setattr__(self, party, (given,) if isinstance(given, str) else tuple(given))
        if bool(self.dem) != bool(self.rep) or (self.other and not self.dem):
            raise InputError("Name both --dem-column and --rep-column.")
        votes = [name.lower() for name in (*self.dem, *self.rep, *self.other)]
        if twice := [name for name in votes if votes.count(name) > 1]:
            raise InputError(f"The column {twice[0]} is named twice, and would be counted twice.")


@dataclass(frozen=True)
class Scope:
    """Supplies what a file lacks, and selects from a file that has several."""

    state: str | None = None
    cycle: int | None = None
    office: str | None = None

    def __post_init__(self) -> None:
        if self.state is not None:
            object.__setattr__(self, "state", postal_code(self.state))
        if self.cycle is not None and self.cycle not in YEARS:
            raise InputError(f"--cycle {self.cycle} is not an election year. Give four digits.")
        if self.office is not None:
            object.__setattr__(self, "office", self.office.lower())
            if self.office not in OFFICES:
                raise unknown("office", self.office, OFFICES)

    def holds(self, state: object, cycle: object) -> bool:
        return self.state in (None, state) and self.cycle in (None, cycle)


@dataclass(frozen=True)
class Answers:
    """What only the user can settle. Each is kept with the files that it was given for."""

    # The candidates of a special election that the file does not mark.
    special: tuple[str, ...] = ()
    # What becomes of earlier files' votes in the same county, where the counts do not tell.
    overlap: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "special", tuple(self.special))
        if self.overlap not in (None, *OVERLAPS):
            raise unknown("--overlap", self.overlap, OVERLAPS)
