"""Every layout of the same plans reads the same."""

import gzip
import json
import zipfile

import pandas as pd
import pytest

from svdist import InputError
from svdist.sources.plans import read_plan_files, read_plans, read_races

KNOWN = pd.Series(["ADA: 1", "ADA: 2", "ELM: 1"])
PLANS = [[1, 1, 2], [2, 1, 1]]
BY_NAME = [dict(zip(KNOWN, plan, strict=True)) for plan in PLANS]

NAMED = {
    "wide.csv": "precinct,a,b\nADA: 1,1,2\nADA: 2,1,1\nELM: 1,2,1\n",
    "county.csv": "Two plans\n\nCounty;Precinct;A;B\nAda;1;1;2\nAda;2;1;1\nElm;1;2;1\n",
    "row_names.csv": '"","V1","V2"\n"ADA: 1",1,2\n"ADA: 2",1,1\n"ELM: 1",2,1\n',
    "labels.csv": "GEOID,a,b\nADA: 1,1st,TX-02\nADA: 2,001,CD 1\nELM: 1,2.0,District 1\n",
    "long.csv": "draw,precinct,district\n"
    + "".join(f"{n},{name},{d}\n" for n, plan in enumerate(BY_NAME) for name, d in plan.items()),
    "rows.csv": pd.DataFrame(BY_NAME).to_csv(),
    "list.json": json.dumps(BY_NAME),
    "named.json": json.dumps({"a": BY_NAME[0], "b": BY_NAME[1]}),
    "lines.jsonl": "\n".join(map(json.dumps, BY_NAME)),
}
NUMBERED = {
    "redist.csv": '"","V1","V2"\n"1",1,2\n"2",1,1\n"3",2,1\n',
    "chain.csv": pd.DataFrame(PLANS)[[2, 0, 1]].to_csv(),
    "nodes.json": json.dumps([dict(reversed(list(enumerate(plan)))) for plan in PLANS]),
    "chain.jsonl": "\n".join(json.dumps({"assignment": plan, "sample": 1}) for plan in PLANS),
}


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("name", [*NAMED, *NUMBERED])
def test_layouts(tmp_path, name):
    order = written(tmp_path, "order.csv", KNOWN.to_csv(header=["precinct"], index=False))
    path = written(tmp_path, name, (NAMED | NUMBERED)[name])
    plans = read_plans(path, KNOWN, order if name in NUMBERED else None)
    assert plans.loc[KNOWN].T.to_numpy().tolist() == PLANS


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_row_per_plan_keeps_titles_and_gaps_and_passes_over_what_is_no_plan(tmp_path, form):
    head = "plan,ADA: 1,ADA: 2,ELM: 1\n"
    text = f"{head},-,-,-\na, 1,,CD 2\n,,,\n{head}b,2,ZZ,1\nTotal,3,0,3\nSource: a chain,,,\n"
    path = written(tmp_path, "rows.csv", text)
    if form == "parquet":
        columns = {"ADA: 1": [1, 2], "plan": ["a", "b"], "ADA: 2": None, "ELM: 1": [2.0, 1.0]}
        pd.DataFrame(columns).to_parquet(path := tmp_path / "rows.parquet")
    plans = read_plans(path, KNOWN).fillna(0)
    assert plans.loc[KNOWN].to_dict("list") == {"a": [1, 0, 2], "b": [2, 0, 1]}


def test_one_plan_takes_its_files_name_and_keeps_repeats_and_gaps(tmp_path):
    table = written(tmp_path, "mine.csv", "precinct,pop,district\nA,900,1\nA,5,2\nB,7,ZZ\n")
    packed = tmp_path / "yours.json.gz"
    packed.write_bytes(gzip.compress(b'{"A": 1, "A": 2, "B": null}'))
    plans = read_plan_files([table, packed], KNOWN, None, ())
    assert list(plans.columns) == ["mine", "yours"] and list(plans.index) == ["A", "A", "B"]
    assert plans.fillna(0).T.to_numpy().tolist() == [[1, 2, 0]] * 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "precinct,district\nA,1\nB,north\n", "line 3: district is 'north'"),
        ("a.csv", "precinct,district\nA,1.5\n", "not a district's number"),
        ("a.csv", "precinct,district\nA,-1\n", "not a district's number"),
        ("a.csv", "precinct,district\n,1\n", "line 2: precinct is empty"),
        ("a.csv", "V1,V2\n1,2\n", "--precincts"),
        ("a.csv", "precinct,district\n", "no rows"),
        ("a.csv", "ADA: 1,ADA: 2,ELM: 1\n1,1,2\n1,x,2\n", "line 3: ADA: 2 is 'x'"),
        ("a.csv", "ADA: 1,ADA: 2,ELM: 1\n", "no rows"),
        ("a.json", "[[1, 2]]", "--precincts"),
        ("a.json", "{", "not valid JSON"),
        ("a.json", "3", "not a mapping"),
        ("a.json", "[]", "no plan"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_plans(written(tmp_path, name, text), KNOWN)


def test_candidates(tmp_path):
    text = "District;Dem position;Rep position;Incumbent\n3rd;-0,5;1,25;D\n4;;0,5;\n"
    races = read_races(written(tmp_path, "races.csv", text))
    assert races.fillna(9).to_numpy().tolist() == [[3, -0.5, 1.25, "dem"], [4, 9, 0.5, "open"]]


@pytest.mark.parametrize("name", ["PLAN.JSON", "plan.json.zip", "plan.zip"])
def test_json_in_a_zip_or_under_a_name_in_capitals(tmp_path, name):
    path, text = tmp_path / name, json.dumps({"a": 1, "b": 2})
    if name.endswith(".zip"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("plan.json", text)
    else:
        path.write_text(text)
    assert read_plans(path, pd.Series(["a", "b"])).iloc[:, 0].to_dict() == {"a": 1, "b": 2}
