"""`svdist ingest returns`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from svdist.cli.app import CatalogOption, ingest
from svdist.cli.output import print_table, say
from svdist.words import count

if TYPE_CHECKING:
    from svdist.sources.returns.reconciliation import Reconciliation

_MOST_NOTES = 20


def _option(name: str, metavar: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        name, metavar=metavar, help=help, show_default=False
    )
    return option


@ingest.command("returns")
def ingest_returns(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", help="Files or folders of returns.", show_default=False),
    ] = None,
    scores: Annotated[
        Path | None, _option("--scores", "FILE", "DIME recipients, a row per race, or a list.")
    ] = None,
    score_column: Annotated[
        str | None, _option("--score-column", "NAME", "Another score than the CFscore.")
    ] = None,
    districts: Annotated[
        list[Path] | None,
        _option("--districts", "FILE", "District shapes, or their folder. Repeatable."),
    ] = None,
    district_field: Annotated[
        str | None, _option("--district-field", "NAME", "Their field of district numbers.")
    ] = None,
    precincts: Annotated[
        Path | None, _option("--precincts", "FILE", "Precinct shapes, joined to returns by name.")
    ] = None,
    state: Annotated[str | None, _option("--state", "ST", "The state, or the one to take.")] = None,
    cycle: Annotated[
        int | None, _option("--cycle", "YEAR", "The year, or the one to take.")
    ] = None,
    office: Annotated[
        str | None, _option("--office", "NAME", "house, senate, president or governor.")
    ] = None,
    precinct_column: Annotated[
        str | None, _option("--precinct-column", "NAME", "The precinct's name or id.")
    ] = None,
    county_column: Annotated[str | None, _option("--county-column", "NAME", "Its county.")] = None,
    district_column: Annotated[
        str | None, _option("--district-column", "NAME", "Its House district.")
    ] = None,
    dem_column: Annotated[
        list[str] | None, _option("--dem-column", "NAME", "The Democrat's votes. Repeatable.")
    ] = None,
    rep_column: Annotated[
        list[str] | None, _option("--rep-column", "NAME", "The Republican's votes. Repeatable.")
    ] = None,
    other_column: Annotated[
        list[str] | None, _option("--other-column", "NAME", "Anyone else's votes. Repeatable.")
    ] = None,
    special: Annotated[
        list[str] | None,
        _option("--special", "NAME", "A candidate in an unmarked special election. Repeatable."),
    ] = None,
    overlap: Annotated[
        str | None,
        _option("--overlap", "WHAT", "replace or add, where two files may hold the same votes."),
    ] = None,
    forget: Annotated[
        list[str] | None, _option("--forget", "FILE", "Take an ingested file out again.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the paper's returns for the same race.")
    ] = False,
    dask_address: Annotated[
        str | None, _option("--dask-address", "URL", "Parse on this Dask cluster.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the reconciliation and store nothing.")
    ] = False,
    catalog: CatalogOption = None,
) -> None:
    """Read your own precinct returns, scores and shapes.

    Takes MEDSL and OpenElections files, the plain layout (precinct, district, dem_votes,
    rep_votes), and wide tables or shapefiles whose columns you name; as CSV, Excel or Parquet,
    zipped or not, of up to 20 GB each unpacked. Without FILE, scores and shapes go with the returns
    already ingested.

    Example: svdist ingest returns mn.zip --scores dime_recipients.csv
    """
    from svdist.sources.returns.ingest import ingest_returns
    from svdist.sources.returns.options import Columns

    votes = (tuple(names or ()) for names in (dem_column, rep_column, other_column))
    _show(
        ingest_returns(
            files or (),
            catalog,
            scores=scores,
            score_column=score_column,
            districts=districts or (),
            district_field=district_field,
            precincts=precincts,
            state=state,
            cycle=cycle,
            office=office,
            columns=Columns(precinct_column, county_column, district_column, *votes),
            special=special or (),
            overlap=overlap,
            forget=forget or (),
            replace=replace,
            dask_address=dask_address,
            dry_run=dry_run,
        )
    )


def _show(done: "Reconciliation") -> None:
    if done.files:
        say(
            f"Read {done.rows_read:,} rows from {count(done.files, 'file')}; "
            f"{done.rows_passed_over:,} are for other offices or elections."
        )
    if len(done.votes):
        print_table(
            "Votes counted",
            ["election", "office", "races", "precincts", "usable", "Dem", "Rep", "other"],
            [
                [
                    f"{state} {cycle}",
                    office + "*" * special,
                    *(_Count(round(number)) for number in numbers),
                ]
                for state, cycle, office, special, *numbers in done.votes.values.tolist()
            ],
        )
        if done.votes["special"].any():
            say("* special election")
    if done.set_aside:
        rows = [(reason, _Count(n)) for reason, n in done.set_aside.most_common()]
        print_table(
            "Set aside, not counted (see the view set_aside)", ["reason", "rows"], rows[:12]
        )
    if done.excluded:
        print_table(
            "Counted, but excluded from fits",
            ["reason", "precincts", "votes"],
            [
                (why, _Count(n), _Count(done.excluded_votes[why]))
                for why, n in done.excluded.most_common()
            ],
        )
    if done.unscored:
        say(
            "\nRaces without scores (give --scores):\n"
            + "\n".join(f"  {races}" for races in done.unscored)
        )
    if done.notes:
        say("\n" + "\n".join(done.notes[:_MOST_NOTES]))
        if len(done.notes) > _MOST_NOTES:
            say(f"And {len(done.notes) - _MOST_NOTES} more notes; --state shows one state's.")
    if done.dry_run:
        say("\nDry run: nothing was stored.")
    else:
        say("\nStored." if done.changed else "\nThe catalog already held all of this.")


class _Count(int):
    """Still a number, so that it is aligned as one."""

    def __str__(self) -> str:
        return f"{int(self):,}"
