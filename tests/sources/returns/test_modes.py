"""A mode `TOTAL` beside other modes, in counties that report no election day."""

import pytest

MODES = "county,precinct,office,district,party,candidate,votes,mode"
NAMES = ("DEM,Dem One", "REP,Rep Two", "LIB,Third Man")


def precinct(place, totals, absentee, office="U.S. House,1", mode="TOTAL"):
    return [
        f"{place},{office},{name},{votes},{label}"
        for label, counts in ((mode, totals), ("Absentee", absentee))
        for name, votes in zip(NAMES, counts, strict=False)
    ]


def telling(county):
    """The third candidate has more absentee votes than a true total would allow."""
    return precinct(f"{county},1", (100, 80, 0), (30, 10, 2))


def silent(county):
    return precinct(f"{county},1", (100, 80), (30, 10))


def test_a_total_below_its_parts_is_election_day_in_the_whole_county(desk):
    desk.ingest(*telling("A"), *precinct("A,2", (50, 60), (5, 6)), header=MODES)
    assert desk.totals() == (185, 156, 2)


def test_each_county_has_its_own_meaning(desk):
    true_total = [
        *precinct("B,1", (100, 80), (30, 10)),
        *precinct("B,1", (70, 70), (), mode="Polls"),
    ]
    desk.ingest(*telling("A"), *true_total, header=MODES)
    assert desk.rows("dem_votes", "rep_votes") == [(130, 90), (100, 80)]


def test_a_county_that_does_not_tell_goes_with_the_rest(desk):
    desk.ingest(*telling("A"), *telling("B"), *telling("C"), *silent("D"), header=MODES)
    assert desk.totals() == (520, 360, 6)


def test_a_total_that_is_never_short_in_small_counts_is_the_total(desk):
    rows = [row for n in range(40) for row in precinct(f"A,{n}", (100, 80, 1), (30, 20, 0))]
    desk.ingest(*rows, header=MODES)
    assert desk.totals() == (4000, 3200, 40)


@pytest.mark.parametrize(("on_day", "house"), [((101, 80), (130, 90)), ((71, 70), (100, 80))])
def test_another_office_s_turnout_tells(desk, on_day, house):
    senate = precinct("A,1", on_day, (30, 10), "US Senate,", "Election Day")
    desk.ingest(*silent("A"), *senate, header=MODES)
    assert desk.rows("dem_votes", "rep_votes")[0] == house


def test_a_total_that_nothing_contradicts_is_believed(desk):
    desk.ingest(*silent("A"), header=MODES)
    assert desk.totals() == (100, 80, 0)


def test_counties_that_report_election_day_show_what_the_file_s_total_means(desk):
    rows = [
        row
        for county in "BCD"
        for row in (*silent(county), *precinct(f"{county},1", (70, 70), (), mode="Election Day"))
    ]
    desk.ingest(*silent("A"), *rows, header=MODES)
    assert desk.totals() == (400, 320, 0)


def test_a_total_without_the_late_ballots_is_not_election_day(desk):
    rows = [
        *precinct("A,1", (100, 80), (30, 10)),
        *precinct("A,1", (70, 70), (), mode="In Person"),
        *precinct("A,1", (1, 2), (), mode="Provisional"),
    ]
    desk.ingest(*rows, header=MODES)
    assert desk.totals() == (101, 82, 0)


def test_one_slip_does_not_make_a_county_s_totals_election_day(desk):
    rows = [row for n in range(2, 12) for row in precinct(f"A,{n}", (100, 80), (30, 10))]
    desk.ingest(*telling("A"), *rows, header=MODES)
    assert desk.totals() == (1100, 880, 2)
