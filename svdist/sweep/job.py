"""A job: the TOML file that says what to compute."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import Field

from svdist.errors import InputError
from svdist.files import PathLike, decoded
from svdist.settings import Settings, validated
from svdist.sweep.stages import analyses, comparisons, fits, panel, transfer, turnout
from svdist.sweep.stages.fits import Preferences
from svdist.sweep.stages.panel import PanelSettings
from svdist.sweep.stages.turnout import TurnoutSettings
from svdist.sweep.work import Stage

MOST_BYTES = 2**20


class Job(Settings):
    seed: int = Field(default=0, ge=0, lt=2**63, strict=True)
    preferences: Preferences | None = None
    panel: PanelSettings | None = None
    turnout: TurnoutSettings | None = None


JobLike: TypeAlias = Job | Mapping[str, Any] | PathLike


def rounds(job: Job) -> list[list[Stage]]:
    """The job's stages. Those of one round run together, on the results of the round before."""
    elections = job.preferences or job.panel
    wanted: list[list[tuple[Stage, object]]] = [
        [(fits, job.preferences), (panel, job.panel), (turnout, job.turnout)],
        [(analyses, elections), (transfer, job.turnout)],
        [(comparisons, elections)],
    ]
    return [[stage for stage, table in together if table is not None] for together in wanted]


def as_job(job: JobLike) -> Job:
    """From the path of a TOML file, or a mapping with the same content."""
    if isinstance(job, Job):
        return job
    if isinstance(job, Mapping):
        return _validate(job, "The job")
    return parse_job(read_job_text(job), os.fspath(job))


def read_job_text(path: PathLike) -> str:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the job {path}: {error.strerror}.") from error
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is over 1 MB, so it is not a job. Give a TOML file.")
    return re.sub("\r\n?", "\n", str(decoded(os.fspath(path), content)))


def parse_job(text: str, name: str) -> Job:
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML: {error}.{_quote(text, error)}") from error
    return _validate(content, name)


def _quote(text: str, error: Exception) -> str:
    """The line at fault, and the usual cause."""
    place = re.search(r"at line (\d+)", str(error))
    if not place:
        return ""
    line = text.split("\n")[int(place[1]) - 1].strip()[:120]
    if "\N{NO-BREAK SPACE}" in line:
        return f"\n  {line!r}\nThat line has a no-break space. Type a plain space instead."
    return f'\n  {line!r}\nWrite key = value, text in straight quotes, and lists as ["TX", "NY"].'


def _validate(content: Mapping[str, Any], name: str) -> Job:
    job = validated(Job, content, name)
    if not rounds(job)[0]:
        raise InputError(f"{name} asks for nothing. Add [preferences], [panel] or [turnout].")
    return job
