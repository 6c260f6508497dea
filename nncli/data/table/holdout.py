"""Which rows of a table are held out for testing, and which must stay together.

The draw depends on the rows' positions, groups and times alone. Nothing else in a test row can
therefore change which rows train, short of making it a copy of one of them.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from nncli.config.schema import Table
from nncli.data.splits import HANDFUL, TEST, Splitter, first_alike
from nncli.data.table.cells import Cells
from nncli.data.table.extract import group_numbers
from nncli.data.table.roles import Roles
from nncli.data.table.timeline import find_time, times
from nncli.messages import UserError

DEFAULT_TEST = 0.2


@dataclass(frozen=True)
class Holdout:
    splitter: Splitter
    rest: np.ndarray
    test: np.ndarray
    share: float
    time: str | None  # the column that orders the rows
    manner: str  # how the test rows were chosen, to end a sentence


def hold_out(cells: Cells, spec: Table, roles: Roles) -> Holdout:
    rows = np.arange(len(cells.sheet))
    time = roles.time
    if spec.time is None and roles.group is None:
        time = find_time(cells, roles.targets, in_any_order=spec.lags is not None)
    # With groups, a series is tested on other groups unless the user asks for time order.
    is_series = spec.lags is not None and roles.group is None
    ordered = time is not None or spec.time is True or is_series
    bundles = times(cells, time) if time else rows
    manner = "drawn at random"
    if ordered:
        manner = f"the latest by '{time}'" if time else "the last in the file"
    if roles.group:
        bundles = _group_bundles(cells, roles.group, bundles)
        manner = f"whole groups of '{roles.group}', " + ("the last to begin" if ordered else manner)

    share = 0.0 if isinstance(spec.test, str) else spec.test
    if share is None:
        share = DEFAULT_TEST if len(rows) > HANDFUL else 0.0
    splitter = Splitter(bundles, spec.seed, ordered)
    rest, test = splitter.hold_out(rows, share, TEST)
    return Holdout(splitter, rest, test, share, time, manner)


def duplicate_bundles(cells: Cells, names: list[str], rest: np.ndarray) -> np.ndarray | None:
    """For each row, a number that its duplicates share; None if they need no care.

    Where most rows repeat another, as in a few yes/no columns, new rows will repeat them too, so
    a repeat among the test rows is no leak.
    """
    hashes = pl.DataFrame(
        {str(at): cells.sheet.columns[name] for at, name in enumerate(names)}
    ).hash_rows()
    if hashes.n_unique() == len(hashes) or 2 * hashes.gather(rest).n_unique() < len(rest):
        return None
    # Training rows come first, so that their numbers owe nothing to the test rows.
    order = np.concatenate([rest, np.setdiff1d(np.arange(len(hashes)), rest, assume_unique=True)])
    bundles = np.empty(len(order), np.intp)
    bundles[order] = order[first_alike(hashes.to_numpy()[order])]
    return bundles


def _group_bundles(cells: Cells, name: str, when: np.ndarray) -> np.ndarray:
    """A number for each row's group, in the order in which the groups begin."""
    groups = group_numbers(cells, name)
    if not groups.any():
        raise UserError(
            f"Every row has the same '{name}', so there are no groups to keep apart.",
            key="dataset.group",
        )
    order = np.argsort(when, kind="stable")
    bundles = np.empty_like(groups)
    bundles[order] = first_alike(groups[order])
    return bundles
