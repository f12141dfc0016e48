import pytest

from svdist.sources.district_labels import district_label


@pytest.mark.parametrize(
    "text",
    [
        *(
            "3",
            "003",
            "3.0",
            "3,0",
            "3.",
            "3.00E+00",
            "3E+00",
            "3rd",
            "CD 3",
            "CD03",
            "Dist. No. 3",
        ),
        *("Third", "District III", "3 (Vote for 1)", "District 3, Seat 1", "3rd District"),
        *("3rd, 118th Congress", "3 - 2 Year Term", "U.S. House 3"),
        *("3d", "3rd District (1)", "3RDDISTRICT"),
    ],
)
def test_spellings_of_one_district(text):
    assert district_label(text) == (3, "")


@pytest.mark.parametrize(
    "text", ["", "north", "x", "ZZ", "-1", "1.5", "1,5", "3A", "3-1", "STATEWIDE"]
)
def test_labels_that_name_no_one_district(text):
    assert district_label(text).number is None


def test_states_seats_at_large_and_plans_that_count_from_zero():
    texts = ["mn-03", "TX3", "WY-AL", "AL-07", "AL", "At-Large", "0", "120"]
    assert [district_label(text) for text in texts] == [
        *((3, "MN"), (3, "TX"), (1, "WY"), (7, "AL")),
        *((1, ""), (1, ""), (0, ""), (120, "")),
    ]
