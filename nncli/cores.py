"""How many threads to use."""

import os

from nncli.messages import UserError


def cores(jobs: int | None = None) -> int:
    """As many as asked, but no more than the cores this process may use."""
    if jobs is not None and jobs < 1:
        raise UserError(f"--jobs must be 1 or more, not {jobs}.")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(jobs or usable or 1, usable or 1)
