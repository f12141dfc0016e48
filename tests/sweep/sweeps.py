"""A small real sweep, and ways to run it and to compare its results."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import svdist
from svdist.catalog import Catalog
from svdist.catalog.schemas import TABLES
from svdist.sources.elections import returns_records
from tests.servers import wait_for

ROOT = Path(__file__).parents[2]
CELLS = 12
JOB = """\
seed = 3
[preferences]
k = [1, 2, 3]
components = ["normal", "laplace"]
chains = 2
max_starts = 8
min_draws = 60
max_draws = 60
"""
# Quick fits, and more of them than any test waits for.
ENDLESS_JOB = """\
[preferences]
k = [1]
components = ["normal", "laplace", "uniform"]
chains = 1
max_starts = 8
min_draws = 60
max_draws = 60
""" + "".join(f"[preferences.priors.p{number}]\n" for number in range(500))


def ingest(location, states=("TX", "NY"), seed=0, cycle=2006):
    mixture = svdist.Mixture("normal", np.array([0.5, 0.5]), np.array([-1.0, 1.0]), np.ones(2))
    frames = [
        svdist.simulate(mixture, precincts=120, districts=6, seed=seed + number).assign(
            state=state, cycle=cycle, office="house", special=False, pooled=False, map=state
        )
        for number, state in enumerate(states)
    ]
    returns = pd.concat(frames)
    absent = {name: None for name in TABLES["returns"].columns if name not in returns}
    catalog = Catalog(location, simulated=True)
    catalog.commit(returns_records(returns.assign(**absent), "simulated"))
    return catalog


def fits_of(catalog):
    """Every fit ever stored, so that one stored twice would show."""
    snapshot = catalog.snapshot()
    found = {}
    for table in ("fits", "clusters", "precincts", "draws"):
        columns = ", ".join(name for name in TABLES[table].columns if name != "seconds")
        with snapshot.rows(f"select {columns} from history.{table} order by all") as (_, rows):
            found[table] = json.dumps(list(rows))
    return found


def latest_run(catalog):
    return catalog.query("from runs order by started desc limit 1").iloc[0]


def drive(module, *args, **options):
    """Start a module of these tests as a driver that leads a process group."""
    variables = {**options.pop("env", os.environ), "PYTHONPATH": str(ROOT)}
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, args)],
        env=variables,
        text=True,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def descendants(pid):
    return psutil.Process(pid).children(recursive=True)


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def actors_among(processes):
    return [it for it in alive(processes) if "".join(it.cmdline()).startswith("ray::Actor")]


def wait_until_gone(processes):
    wait_for(lambda: not alive(processes), seconds=30)
