"""Speed of the panel model and of redistricting, on one core, for a state larger than most.

    python -m benchmarks.panel

Targets: three cycles fit, with every held-out test, in under 30 s; `svdist redistrict` reads,
scores and stores 1,000 plans in under 10 s. Both are processor time.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from svdist import Catalog, simulate_panel
from svdist.catalog import Record
from svdist.sources.elections import returns_records
from svdist.steps import run_here
from svdist.sweep.job import as_job
from svdist.sweep.stages import panel

PRECINCTS, DISTRICTS, PLANS = 15_000, 30, 1000
MOST_FIT_SECONDS, MOST_PLAN_SECONDS = 30, 10


def fit_seconds(catalog):
    (work,) = panel.plan(as_job({"panel": {}}), catalog.snapshot()).work
    start = time.process_time()
    with threadpool_limits(1):
        tables = run_here(work.steps({"returns": catalog.snapshot().read("returns")}))
    catalog.commit([Record(work.key, tables)])
    return time.process_time() - start


def plan_seconds(catalog, names, path, by_row):
    rng = np.random.default_rng(0)
    runs = np.arange(PRECINCTS) // 25
    seats = np.arange(runs[-1] + 1) % DISTRICTS + 1
    plans = {f"plan_{number}": rng.permutation(seats)[runs] for number in range(PLANS)}
    table = pd.DataFrame(plans, index=pd.Index(names, name="precinct"))
    (table.T.rename_axis("plan") if by_row else table).to_csv(path)
    before = children_seconds()
    command = [sys.executable, "-m", "svdist", "redistrict", path, "--catalog", catalog.location]
    one_core = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    subprocess.run(command, check=True, env=os.environ | one_core)
    assert catalog.query(f"select * from plans where source = '{path.name}'").shape[0] == PLANS + 1
    return children_seconds() - before


def children_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main():
    returns = simulate_panel(precincts=PRECINCTS, districts=DISTRICTS)
    with tempfile.TemporaryDirectory() as folder:
        catalog = Catalog(Path(folder) / "catalog", simulated=True)
        catalog.commit(returns_records(returns, "simulated"))
        fitting = fit_seconds(catalog)
        names, path = returns["precinct"].unique(), Path(folder) / "plans.csv"
        scoring = {
            layout: plan_seconds(catalog, names, path, by_row=layout == "row")
            for layout in ("column", "row")
        }
    print(f"\n{PRECINCTS:,} precincts, {DISTRICTS} districts, 3 cycles, 2 offices")
    print(f"fit and 5 held-out fits: {fitting:.1f} s (target {MOST_FIT_SECONDS})")
    for layout, seconds in scoring.items():
        print(f"{PLANS:,} plans, a CSV {layout} each: {seconds:.1f} s (target {MOST_PLAN_SECONDS})")
    return fitting > MOST_FIT_SECONDS or max(scoring.values()) > MOST_PLAN_SECONDS


if __name__ == "__main__":
    sys.exit(main())
