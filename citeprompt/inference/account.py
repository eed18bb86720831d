"""Keeping count of a job: its progress bar, and the papers that could not be read."""

import sys
from collections.abc import Iterator

from citeprompt.data.columns import Row
from citeprompt.errors import InputError
from citeprompt.inference.inputs import Inputs, Papers, Shard
from citeprompt.inference.reading import Outcome, Reading
from citeprompt.progress import log, progress
from citeprompt.report.tables import counted


class Account:
    def __init__(self, inputs: Inputs) -> None:
        self.outcome = Outcome(failures=list(inputs.failures))
        tables = [shard.size for shard in inputs.shards if not isinstance(shard, Papers)]
        self._has_tables = bool(tables)
        self._bytes_left = sum(it.bytes for it in inputs.shards if isinstance(it, Papers))
        self._bytes_read = self._paper_rows = self._listed = 0
        self._table_rows = sum(tables)
        self._bar = progress("Citations", None if self._bytes_left else self._table_rows)

    def follow(self, reading: Reading) -> Reading:
        """The same reading, counted as its rows go by."""
        shard, rows, outcome = reading

        def counting() -> Iterator[Row]:
            for row in rows:
                self._bar.update()
                yield row
            self._add(shard, outcome)

        return shard, counting(), outcome

    def done_elsewhere(self, shard: Shard, outcome: Outcome) -> None:
        self._bar.update(outcome.rows)
        self._add(shard, outcome)

    def done_before(self, shard: Shard, outcome: Outcome) -> None:
        if not self._bar.disable:  # these rows must not count towards the rate
            self._bar.initial += outcome.rows
            self._bar.n += outcome.rows
        self._add(shard, outcome)

    def close(self) -> None:
        self._bar.close()

    def finish(self) -> None:
        """Say what failed. If that is everything, raise, so that no empty result is saved."""
        self.close()
        papers, failures = self.outcome.papers, self.outcome.failures
        if failures and not (papers or self._has_tables):
            first = str(failures[0])
            raise InputError(first if len(failures) == 1 else f"No paper could be read. {first}")
        if failures:
            self._list_failures()
            log.warning("Read %s; %d could not be read.", counted(papers, "paper"), len(failures))

    def _add(self, shard: Shard, outcome: Outcome) -> None:
        self.outcome.rows += outcome.rows
        self.outcome.papers += outcome.papers
        self.outcome.failures += outcome.failures
        if self.outcome.papers or len(self.outcome.failures) > 1:  # a lone one becomes the error
            self._list_failures()
        if isinstance(shard, Papers) and shard.bytes:
            # The rows to come are guessed from the rows a byte so far.
            self._bytes_read += shard.bytes
            self._bytes_left -= shard.bytes
            self._paper_rows += outcome.rows
            to_come = self._paper_rows * self._bytes_left // self._bytes_read
            self._bar.total = self._table_rows + self._paper_rows + to_come

    def _list_failures(self) -> None:
        for failure in self.outcome.failures[self._listed :]:
            if sys.stderr.isatty():
                self._bar.clear()
            log.warning("failed: %s", failure)
        self._listed = len(self.outcome.failures)
