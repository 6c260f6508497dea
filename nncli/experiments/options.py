"""How an experiment is carried out and shown. None of this changes its result."""

from dataclasses import dataclass
from pathlib import Path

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
