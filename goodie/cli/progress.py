"""Progress, on a terminal or in a log."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from statistics import fmean

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from goodie.study.cost import duration
from goodie.study.plan import Plan

LOG_EVERY = 15  # seconds, when the output is not a terminal


def watch(process: subprocess.Popen[bytes], plan: Plan) -> None:
    """The time left is scaled from the estimated costs of the trials that have ended."""
    left = plan.counted(plan.pending)
    times = {trial.identity: plan.seconds(trial) for trial in left}
    usual = fmean([time for time in times.values() if time] or [1])  # for a user's new method
    costs = {identity: time or usual for identity, time in times.items()}
    total, count = sum(costs.values()), len(costs)
    # A trial that awaits a search will end under another name.
    tuned = fmean([costs[trial.identity] for trial in left if trial.search] or [0])
    console, started = Console(), time.monotonic()
    logged = started
    parts = (BarColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*parts, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total or None)
        while process.poll() is None:
            ended = [costs.get(note.name, tuned) for note in plan.folder.live("ended").glob("*")]
            elapsed, done = time.monotonic() - started, sum(ended)
            trained = f"{len(ended):,} of {count:,} trials" if count else "Nothing to train"
            status = f"{trained}, {duration(elapsed)} so far"
            if len(ended) >= count:
                status += ", drawing"
            elif done > 0.04 * total:  # before that, the time is mostly start-up
                status += f", about {duration(elapsed * max(total - done, 0) / done)} left"
            if running := plan.folder.told("running"):
                status += f". Now: {'; '.join(running[:3])}" + ("; …" if len(running) > 3 else "")
            bar.update(task, completed=done, description=status)
            if not console.is_terminal and time.monotonic() - logged > LOG_EVERY:
                print(status, flush=True)
                logged = time.monotonic()
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=1)


@contextmanager
def training_status() -> Iterator[Callable[[str], None]]:
    """Shows the stage, which the caller names, and the epoch."""
    from goodie.training.loop import on_epoch

    console, started = Console(stderr=True), time.monotonic()
    stage, logged = "", started

    def show(epoch: int = 0) -> None:
        nonlocal logged
        now = time.monotonic()
        text = f"{stage}{f', epoch {epoch}' if epoch else ''}, {duration(now - started)} so far"
        status.update(text)
        if not console.is_terminal and now - logged > LOG_EVERY:
            console.print(text)
            logged = now

    def start(name: str) -> None:
        nonlocal stage
        stage = name
        show()

    with console.status("") as status:
        token = on_epoch.set(show)
        try:
            yield start
        finally:
            on_epoch.reset(token)
