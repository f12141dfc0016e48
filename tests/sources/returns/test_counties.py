"""Independent cities that share a county's name."""

import pandas as pd
import pytest

from svdist import InputError
from svdist.sources.returns.places import precinct_names

PAIRS = [
    ("MD", "Baltimore", "Baltimore County", "BALTIMORE"),
    ("MD", "Baltimore City", "Baltimore", "BALTIMORE"),
    ("MO", "St. Louis", "SAINT LOUIS COUNTY", "ST LOUIS"),
    ("VA", "Richmond", "Richmond County", "RICHMOND"),
    ("VA", "City of Roanoke", "Roanoke County", "ROANOKE"),
    ("VA", "Fairfax city", "Fairfax County", "FAIRFAX"),
]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(("state", "city", "county", "stem"), PAIRS)
def test_the_city_is_not_the_county(desk, state, city, county, stem, together):
    rows = [desk.race(city, dem=90, rep=10), desk.race(county)]
    for number, part in enumerate([rows] if together else [rows[:1], rows[1:]]):
        desk.ingest(*part, name=f"{number}.csv", state=state)
    assert desk.rows("precinct", "dem_votes") == [(f"{stem} CITY: 1", 90), (f"{stem}: 1", 60)]


def test_the_census_code_tells(desk):
    lots = {"24 510": desk.race("Baltimore", dem=90), "24005": desk.race("Baltimore")}
    rows = [f"{row},{code}" for code, lot in lots.items() for row in lot.split("\n")]
    desk.ingest(*rows, header=f"{desk.HEADER},county_fips", state="MD")
    assert desk.rows("county", "dem_votes") == [("BALTIMORE CITY", 90), ("BALTIMORE", 60)]


def test_the_census_code_leaves_a_county_its_bare_name(desk):
    lots = {"24510": desk.race("Baltimore City", dem=90), "24005": desk.race("Baltimore")}
    rows = [f"{row},{code}" for code, lot in lots.items() for row in lot.split("\n")]
    desk.ingest(*rows, header=f"{desk.HEADER},county_fips", state="MD")
    desk.ingest(desk.race("Baltimore", dem=61), name="county.csv", state="MD")
    assert desk.rows("county", "dem_votes") == [("BALTIMORE CITY", 90), ("BALTIMORE", 61)]


def test_a_bare_name_that_may_be_either_is_refused(desk):
    desk.ingest(desk.race("Baltimore City"), desk.race("Baltimore County"), state="MD")
    with pytest.raises(InputError, match=r"one.csv .* Write Baltimore County or Baltimore City"):
        desk.ingest(desk.race("Baltimore", dem=61), name="one.csv", state="MD")


@pytest.mark.parametrize(
    ("state", "first", "second"),
    [
        ("MN", "St. Louis", "St. Louis County"),
        ("NV", "Carson City", "Carson"),
        ("VA", "Alexandria", "Alexandria City"),
        ("VA", "James City County", "James City"),
        ("MD", "St. Mary's", "Saint Marys County"),
    ],
)
def test_other_spellings_are_one_place(desk, state, first, second):
    desk.ingest(desk.race(first), state=state)
    desk.ingest(desk.race(second, dem=61), name="patch.csv", state=state)
    assert desk.totals() == (61, 40, 0)


def test_shapes_and_crosswalks_name_the_city_alike():
    names = precinct_names(pd.Series(["Baltimore", "Baltimore County"]), pd.Series(["1", "1"]))
    assert names.tolist() == ["BALTIMORE CITY: 1", "BALTIMORE: 1"]
