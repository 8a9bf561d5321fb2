"""A sweep's progress on stderr or in a notebook."""

import sys
from typing import Any, Self

from conjugant.results.records import RunProgress, SweepRecord
from conjugant.waiting import duration

LOGGED_EVERY_SECONDS = 5  # where the bar cannot be redrawn in place


class ProgressBar:
    def __init__(self, sweep: SweepRecord, shown: bool) -> None:
        self.bar: Any = None
        if shown:
            from tqdm import tqdm

            live = sys.stderr.isatty() or "ipykernel" in sys.modules
            self.bar = tqdm(
                desc=f"sweep {sweep.id}",
                total=sweep.work.total,
                initial=_done(sweep),
                unit="run",
                smoothing=0,
                miniters=0,
                mininterval=0.1 if live else LOGGED_EVERY_SECONDS,
                dynamic_ncols=live,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()

    def say(self, message: str) -> None:
        if self.bar is not None:
            self.bar.set_postfix_str(message, refresh=False)
            self.bar.update(0)

    def show(self, sweep: SweepRecord) -> None:
        if self.bar is not None:
            self.bar.n, self.bar.total = _done(sweep), sweep.work.total
        failed = f"{sweep.work.failed} failed" if sweep.work.failed else ""
        is_tuning = sweep.tuning and sweep.tuning.queued + sweep.tuning.running
        notes = (failed, "tuning" if is_tuning else "", *map(_long_run, sweep.long_runs[:1]))
        self.say(sweep.waiting_for or ", ".join(filter(None, notes)))


def _long_run(run: RunProgress) -> str:
    left = f", up to {duration(run.seconds_left)} left" if run.seconds_left else ""
    return f"run {run.run_id} at epoch {run.epoch:,} of {run.max_epochs:,}{left}"


def _done(sweep: SweepRecord) -> int:
    return sweep.work.finished + sweep.work.failed
