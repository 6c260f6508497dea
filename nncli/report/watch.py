"""What an experiment tells a display as it goes. This watcher shows nothing."""

from collections.abc import Sequence
from typing import Any

from nncli.config.schema import Config


class Watcher:
    def begin(self, config: Config, about: str, choices: Sequence[str]) -> None:
        """The plan stands. `about` is one line on the data; `choices` were made for the user."""

    def trials(self, what: str, done: int, total: int) -> None:
        """Many fits are under way: a comparison, restarts, or the search for a decay."""

    def epochs(self, done: int, limit: int, history: dict[str, Any]) -> None:
        """One fit is under way. `history` has an array for each column of history.csv so far.

        Its early rows may have been thinned out since the last call.
        """

    def end(self) -> None:
        """Training is over, however it ended."""
