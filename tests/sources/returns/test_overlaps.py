"""Two files of one race whose names and counts both differ."""

import random

import pytest

from svdist import InputError


def county(desk, name="Adams", label="Ward {}", numbers=range(8), scale=1.0, more=0, seed="Adams"):
    rows = []
    for n in numbers:
        draw = random.Random(f"{seed}{n}")
        dem, rep = (round(scale * draw.randint(100, 900)) + more for _ in range(2))
        rows += desk.race(name, label.format(n), dem, rep).split("\n")
    return rows


def votes(*files):
    return sum(int(row.split(",")[-1]) for rows in files for row in rows)


def counted(desk, *files, header=None, **options):
    desk.ingest(*files[0], name="old.csv")
    desk.ingest(*files[1], name="new.csv", header=header or desk.HEADER, **options)
    return sum(desk.totals())


@pytest.mark.parametrize("name", ["De Kalb", "DEKALB COUNTY", "Dé-Kalb", "", "13089"])
def test_a_corrected_file_that_renames_its_precincts(desk, name):
    new = county(desk, name, "{:03}", more=3)
    assert counted(desk, county(desk, "De Kalb"), new) == votes(new)
    assert set(desk.table("set_aside")["reason"]) == {"also in new.csv"}


def test_some_names_the_same_and_some_not(desk):
    new = county(desk, numbers=range(5), more=3) + county(
        desk, label="W{}", numbers=[5, 6, 7], more=3
    )
    assert counted(desk, county(desk), new) == votes(new)


def test_pools_that_the_later_file_shares_out(desk):
    old = [*county(desk), *desk.race(precinct="Absentee", dem=800, rep=800).split("\n")]
    new = county(desk, more=101)
    assert counted(desk, old, new) == votes(new)


def test_another_publisher_s_county_with_other_precincts(desk):
    old, other = county(desk), county(desk, "Brown", seed="Brown")
    dem, rep = votes(old[::2]), votes(old[1::2])
    new = [f"Adams,{name},1,{dem // 2 + 90},{rep // 2 - 5}" for name in ("North", "South")]
    header = "county,precinct,district,dem_votes,rep_votes"
    expected = votes(other) + 2 * (dem // 2 + rep // 2 + 85)
    assert counted(desk, old + other, new, header=header) == expected


def test_a_misspelt_county_among_many(desk):
    old = [row for name in ("A", "B", "C", "Ramsey") for row in county(desk, name, seed=name)]
    new = [
        row
        for name in ("A", "B", "C", "Ramsey")
        for row in county(desk, name.replace("sey", "sy"), "{}", more=2, seed=name)
    ]
    assert counted(desk, old, new) == votes(new)


@pytest.mark.parametrize("name", ["Adams", ""])
def test_files_that_number_one_series_of_precincts_add_up(desk, name):
    first, second = (county(desk, name, numbers=range(n, n + 40)) for n in (0, 40))
    assert counted(desk, first, second) == votes(first, second)


@pytest.mark.parametrize("answer", ["replace", "add"])
@pytest.mark.parametrize("label", ["Ward {}", "P{}"])
def test_what_the_counts_cannot_settle_the_user_does(desk, label, answer):
    """Half the votes: an early count, or the absentee ballots."""
    old, new = county(desk), county(desk, label=label, scale=0.5)
    with pytest.raises(InputError, match=r"new.csv, line 2, and old.csv.* ADAMS.*--overlap add"):
        counted(desk, old, new)
    assert sum(desk.totals()) == votes(old)
    expected = votes(new) + votes(old) * (answer == "add")
    assert counted(desk, old, new, overlap=answer) == expected
    desk.ingest(desk.race("Brown"), name="third.csv")
    assert sum(desk.totals()) == expected + 100
