"""How an experiment is carried out and shown. None of this changes its result."""

import os
from dataclasses import dataclass
from pathlib import Path

from nncli.messages import UserError
from nncli.report.watch import Watcher


@dataclass(frozen=True)
class Options:
    runs_dir: str | Path | None
    plots: bool
    jobs: int
    watcher: Watcher
    check: bool = False
    trace: int = 0
    scheduler: str | None = None


def cores(jobs: int | None) -> int:
    """How many threads to use: as asked, but no more than the cores this process may use."""
    if jobs is not None and jobs < 1:
        raise UserError(f"--jobs must be 1 or more, not {jobs}.")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(jobs or usable or 1, usable or 1)
