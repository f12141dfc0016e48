"""Habits of other states' files, and real votes that only look like something else."""

import pytest

from svdist import Columns, InputError

HOUSE = "U.S. House,1"
PLAIN = "precinct,district,dem_votes,rep_votes"


def pair(place, dem, rep, race=HOUSE):
    return [f"{place},{race},DEM,Dem One,{dem}", f"{place},{race},REP,Rep Two,{rep}"]


# Rows beside two clean precincts of 60 to 40 and 30 to 50, and what they add.
EXTRAS = {
    "polling place named Total": (pair("Adams,Total Life Church", 7, 8), (7, 8, 0)),
    "total of a ward": (pair("Adams,Total Ward 1", 60, 40), (0, 0, 0)),
    "total of a township": (
        [*pair("Adams,Ash 1", 7, 8), *pair("Adams,Totals - Ash", 7, 8)],
        (7, 8, 0),
    ),
    "every precinct ends in Total": (
        [*pair("B,1 Total", 7, 8), *pair("B,2 Total", 5, 6), *pair("B,Provisional", 1, 1)],
        (13, 15, 0),
    ),
    "total of pools": (
        [
            *pair("Adams,Absentee 1", 7, 8),
            *pair("Adams,Absentee 2", 1, 2),
            *pair("Adams,Absentee Total", 8, 10),
        ],
        (8, 10, 0),
    ),
    "pool named Total": (pair("Adams,Absentee Total", 8, 10), (8, 10, 0)),
    "small Countywide is a pool": (pair("Adams,Countywide", 9, 3), (9, 3, 0)),
    "total with a masked count": (pair("Adams,", "*", 90), (0, 0, 0)),
    "pool with a masked count": (pair("Adams,", "*", 9), (0, 9, 0)),
    "large Countywide is a total": (pair("Adams,Countywide", 90, 90), (0, 0, 0)),
    "unlabelled modes and their total": (
        [*pair("B,1", 50, 9), *pair("B,1", 10, 0), *pair("B,1", 60, 9)],
        (60, 9, 0),
    ),
    "three precincts of one name": (
        [*pair("B,1", 50, 9), *pair("B,1", 10, 2), *pair("B,1", 60, 9)],
        (120, 20, 0),
    ),
    "equal write-ins": ([f"Adams,1,{HOUSE},,Write-in,1"] * 2, (0, 0, 2)),
    "repeated precinct with write-ins": (
        [*pair("B,1", 5, 6), f"B,1,{HOUSE},,Write-in,1"] * 2,
        (5, 6, 1),
    ),
    "unassigned write-ins": (
        [f"Adams,1,{HOUSE},,Write-In Totals,3", f"Adams,1,{HOUSE},,Not Assigned,3"],
        (0, 0, 3),
    ),
    "counts in the party column": (
        [f"Adams,1,{HOUSE},{label},,100" for label in ("Total", "Blank", "Over Votes")],
        (0, 0, 0),
    ),
    "candidate NA": ([f"Adams,1,{HOUSE},NA,NA,100"], (0, 0, 0)),
    "more counts of ballots": (
        [f"Adams,1,{HOUSE},,{name},100" for name in ("TBC", "Plurality", "Total Votes - House 1")],
        (0, 0, 0),
    ),
    "counts in a sentence": (
        [
            f"Adams,1,{HOUSE},,{name},100"
            for name in ("Blank/Void/Scattering", "Bvs", "Number of Voters at Cutoff")
        ],
        (0, 0, 0),
    ),
    "misspelt office in one county": (pair("B,1", 7, 8, "US Represenative,1"), (7, 8, 0)),
    "party for a name": (
        [f"B,1,{HOUSE},DEM,Democratic,7", f"B,1,{HOUSE},,Republican Party,8"],
        (7, 8, 0),
    ),
    "party line in the name": (
        [f"Adams,1,{HOUSE},,Dem One WOR,5", f"Adams,1,{HOUSE},,CON Rep Two,3"],
        (5, 3, 0),
    ),
    "total in the name": (
        [f"Adams,1,{HOUSE},WF,Dem One,5", f"Adams,1,{HOUSE},,Dem One Total,65"],
        (5, 0, 0),
    ),
    "plain House in one county": (pair("B,1", 7, 8, "House,1"), (7, 8, 0)),
    "state's code before the district": (pair("B,1", 7, 8, "US House,3901"), (7, 8, 0)),
}


@pytest.mark.parametrize("habit", EXTRAS)
def test_every_real_vote_counts_once(desk, habit):
    rows, (dem, rep, other) = EXTRAS[habit]
    desk.ingest(*pair("Adams,1", 60, 40), *pair("Adams,2", 30, 50), *rows)
    assert desk.totals() == (90 + dem, 90 + rep, other)
    assert set(desk.rows("district")) == {(1,)}


@pytest.mark.parametrize(
    ("field", "outcome"),
    [
        (["DEM,One,60", "REP,One,40"], (60, 40, 0, "unscored")),
        (["DEM,One,60", "REP,Two,40", "LIB,Two,5"], (60, 40, 5, "unscored")),
        (["DEM,Day,60", "REP,Early,40"], (60, 40, 0, "unscored")),
        (["DEM,Mark One,60", "REP,Rep Two,40", "GRN,Mary One,5"], (60, 40, 5, "unscored")),
        (["DEM,Dem One,10", "REP,Rep Two,35", "IND,Third Man,55"], (10, 35, 55, "third candidate")),
        (["NONPARTISAN,Some One,60", "NONPARTISAN,Any Body,40"], (0, 0, 100, "party unknown")),
    ],
)
def test_who_is_on_the_ballot(desk, field, outcome):
    desk.ingest(*(f"A,1,{HOUSE},{row}" for row in field), state="TX")
    assert desk.rows("dem_votes", "rep_votes", "other_votes", "excluded") == [outcome]


def test_surnames_alone_on_fusion_lines(desk):
    field = ["DEM,One,60", "WF,One,5", "REP,Two,40"]
    desk.ingest(*(f"A,1,{HOUSE},{row}" for row in field), state="NY")
    assert desk.totals() == (65, 40, 0)


def test_a_hyphenated_ticket_without_a_party(desk):
    rows = ["B,1,President,,,One-Mate,7", "B,1,President,,,Two-Fellow,8"]
    desk.ingest(*pair("A,1", 60, 40, "President,"), *rows)
    assert desk.totals() == (67, 48, 0)


def test_the_simple_party_speaks_for_an_odd_one(desk):
    header = "county,precinct,office,district,party_detailed,party_simplified,candidate,votes"
    rows = [f"A,1,{HOUSE},DPX,DEMOCRAT,Some One,6", f"A,1,{HOUSE},GOP,OTHER,Any Body,4"]
    desk.ingest(*rows, header=header)
    assert desk.totals() == (6, 4, 0)


def test_a_county_that_lacks_a_nominee_is_not_unanimous(desk):
    lone = [f"{county},1,{HOUSE},REP,Rep Two,{n}" for county, n in (("B", 900), ("C", 30))]
    desk.ingest(*pair("A,1", 60, 40), *lone)
    assert desk.rows("excluded") == [("unscored",), ("missing count",), ("unscored",)]


def test_a_county_under_the_wrong_district(desk):
    second = ["{},U.S. House,{},DEM,Dem Three,{}", "{},U.S. House,{},REP,Rep Four,{}"]
    done = desk.ingest(
        *pair("A,1", 600, 400),
        *(row.format("B,1", 2, 500) for row in second),
        *(row.format("C,1", 1, 90) for row in second),
    )
    assert desk.rows("district", "precinct", "dem_votes", "excluded") == [
        (1, "A: 1", 600, "unscored"),
        (2, "B: 1", 500, "unscored"),
        (2, "C: 1", 90, "unscored"),
    ]
    assert any("another district's nominees" in note for note in done.notes)


def test_a_three_digit_district_with_the_state_s_code(desk):
    desk.ingest("a,603,6,4", header=PLAIN, state="CA")
    assert desk.rows("district") == [(3,)]


def test_a_town_named_like_its_county(desk):
    rows = [*pair("Ash,Ash,", 60, 40), *pair("Ash,Birch,", 50, 45)]
    desk.ingest(*rows, header="county,town,precinct,office,district,party,candidate,votes")
    assert desk.rows("precinct", "dem_votes", "pooled") == [
        ("ASH: ASH", 60, False),
        ("ASH: BIRCH", 50, False),
    ]


@pytest.mark.parametrize(
    ("state", "name"),
    [
        *(("OH", name) for name in ("Absentee1", "AVCB12", "EV - Library", "Federal Precinct #1")),
        ("VA", "# PE - Post-Election"),
        ("MO", "Intra-State New Resident"),
        ("OK", "559999"),
        ("RI", "Ash Limited"),
    ],
)
def test_pools(desk, state, name):
    desk.ingest(*pair(f"A,{name}", 6, 4), *pair("A,Evans 1", 5, 4), state=state)
    assert sorted(desk.rows("dem_votes", "pooled")) == [(5, False), (6, True)]


def test_county_files_without_a_county_column(desk):
    header = "precinct,office,district,party,candidate,votes"
    for county, dem in (("van_wert", 60), ("adams", 30)):
        name = f"20221108__oh__general__{county}__precinct.csv"
        desk.ingest(*pair("1", dem, 40), name=name, header=header)
    assert desk.rows("precinct", "dem_votes") == [("ADAMS: 1", 30), ("VAN WERT: 1", 60)]


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("total_votes,candidate_votes", ("100,60", "100,40")),
        ("election_day,av_counting_boards,military", ("50,9,1", "40,,")),
        ("elec_day_votes,vbm,early_votes", ("50,9,1", "40,,")),
        ("votes,election_day,absentee", ("0,50,10", "40,0,0")),
    ],
)
def test_columns_of_votes(desk, columns, cells):
    desk.ingest(*pair("A,1", *cells), header=desk.HEADER.replace("votes", columns))
    assert desk.totals() == (60, 40, 0)


@pytest.mark.parametrize(
    ("column", "first", "other"),
    [
        ("round", "1", "Final"),
        ("election_type", "General", "Primary"),
        ("mode", "Election Day", "Undervotes"),
        ("date", "2022-11-08", "2022-12-06"),
        ("date", "11/8/2022", "12/6/2022"),
    ],
)
def test_rows_that_are_not_the_first_count(desk, column, first, other):
    rows = [*pair("A,1", f"60,{first}", f"40,{first}"), *pair("A,1", f"9,{other}", f"8,{other}")]
    desk.ingest(*rows, header=f"{desk.HEADER},{column}", state="GA")
    assert desk.totals() == (60, 40, 0)


@pytest.mark.parametrize("runoff", ["20221210__la__general__precinct.csv", "la_2022_runoff.csv"])
def test_louisiana_s_november_primary_is_its_election(desk, runoff):
    desk.ingest(desk.race(), name="20221108__la__primary__precinct.csv", state="LA")
    desk.ingest(desk.race(dem=9, rep=8), name=runoff, state="LA")
    assert desk.totals() == (60, 40, 0)


def test_a_january_runoff_does_not_stop_a_national_file(desk):
    rows = [
        *pair("A,1", "60,GA,2020,GEN", "40,GA,2020,GEN", "US Senate,"),
        *pair("A,1", "9,GA,2021,RUNOFF", "8,GA,2021,RUNOFF", "US Senate,"),
    ]
    done = desk.ingest(*rows, header=f"{desk.HEADER},state_po,year,stage", state=None, cycle=None)
    assert (desk.totals(), done.rows_passed_over) == ((60, 40, 0), 2)


@pytest.mark.parametrize("role", ["county", "precinct", "office"])
def test_labels_on_the_first_row_of_a_group_only(desk, role):
    at, rows = desk.HEADER.split(",").index(role), []
    for place in ("A,1", "A,2", "B,1"):
        first, second = pair(place, 60, 40)
        rows += [first, ",".join(c * (n != at) for n, c in enumerate(second.split(",")))]
    with pytest.raises(InputError, match=f"line 3: {role} is ''.*merged"):
        desk.ingest(*rows)


def test_a_county_of_one_precinct_and_its_totals(desk):
    rows = zip(pair("A,", 60, 40), pair("A,1", 60, 40), strict=True)
    desk.ingest(*(row for both in rows for row in both), f"A,,{HOUSE},,Write-in,0")
    assert desk.rows("precinct", "dem_votes", "rep_votes") == [("A: 1", 60, 40)]


def test_a_precinct_s_ballots_are_no_candidate_s_votes(desk):
    desk.ingest(*pair("A,1", "0,500", "40,500"), header=f"{desk.HEADER},absentee_ballots")
    assert desk.totals() == (0, 40, 0)


@pytest.mark.parametrize("whole", [1, 100])
def test_shares_are_not_votes(desk, whole):
    rows = [
        f"{n},1,{whole * (0.4025 + n / 50):.4f},{whole * (0.58 - n / 50):.4f}" for n in range(6)
    ]
    with pytest.raises(InputError, match="shares"):
        desk.ingest(*rows, header=PLAIN)


def test_empty_cells_as_r_and_people_write_them(desk):
    rows = [f"{n},1,6,4,NA,{cell}" for n, cell in enumerate(["NA", "FALSE", "no", "0", "flood"])]
    desk.ingest(*rows, header=f"{PLAIN},dem_candidate,excluded")
    assert desk.rows("dem_candidate", "excluded") == [(None, "unscored")] * 4 + [(None, "flood")]


def test_a_wide_table_s_district_column_may_be_the_legislature_s(desk):
    rows, header = ["a,12,6,4", "b,71,5,5"], "precinct,district,d,r"
    with pytest.raises(InputError, match=r"no district.*--district-column"):
        desk.ingest(*rows, header=header, office="house", columns=Columns(dem="d", rep="r"))
    desk.ingest(*rows, header=header, office="president", columns=Columns(dem="d", rep="r"))
    assert desk.rows("district") == [(None,), (None,)]


def test_precincts_without_their_house_race_are_reported(desk):
    governor = [*pair("A,1", 60, 40, "Governor,"), *pair("B,1", 7, 8, "Governor,")]
    done = desk.ingest(*pair("A,1", 60, 40), *governor)
    assert any("no House row: 1, with 15 votes, such as B: 1" in note for note in done.notes)


def test_offices_whose_files_spell_precincts_differently(desk):
    desk.ingest(*pair("A,001", 60, 40), name="house.csv")
    done = desk.ingest(*pair("A,Precinct 1", 61, 41, "President,"), name="president.csv")
    assert desk.totals() == (121, 81, 0)
    assert [note for note in done.notes if "House" in note and "differently" in note] == done.notes
