"""The start and the end of a run that really executes, under `goodie reproduce` or `snakemake`."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

import psutil

from goodie.errors import one_message
from goodie.files import write_text
from goodie.study import steps
from goodie.study.blocks import Block, members
from goodie.study.plan import Plan
from goodie.study.summary import failures
from goodie.workflow import deployment
from goodie.workflow.drawing import draw_all, outputs
from goodie.workflow.leftovers import leftovers

LAUNCHED = "GOODIE_FOLDER"  # `goodie reproduce` holds this folder, and has Snakemake work in it
PARENT = "GOODIE_PARENT"  # and this is its process


def is_launched(plan: Plan) -> bool:
    return os.environ.get(LAUNCHED) == str(plan.folder.path)


def on_stop(handler: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGTERM:  # as by nohup
            signal.signal(number, handler)  # type: ignore[arg-type]


def kill_descendants(pid: int) -> None:
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def follow_parent() -> None:
    """Stop when `goodie reproduce` is gone, so that even `kill -9` stops the jobs."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    if parent := os.environ.pop(PARENT, ""):  # so no process that this one starts has it
        threading.Thread(target=watch, args=[int(parent)], daemon=True).start()


class Run:
    """Snakemake's three hooks."""

    def __init__(self, plan: Plan, asked: set[Block]) -> None:
        self.plan, self.asked, self.stopped = plan, asked, False

    def start(self, is_deployed: bool) -> None:
        on_stop(self._stop)
        plan = self.plan
        with one_message():
            plan.require_files(plan.datasets[block.dataset] for block in sorted(self.asked))
            if not is_launched(plan):
                self.lock = plan.folder.lock()
                plan = plan.anew()  # it may have waited for another run
            steps.adopt(plan)
            for file in leftovers(plan, outputs(plan.study)):
                file.unlink()
            if is_deployed:
                deployment.lay_out(plan)

    def _stop(self, *_: object) -> None:
        """Left alone, Snakemake would wait for its local jobs. It cancels a cluster's itself."""
        on_stop(signal.SIG_IGN)
        self.stopped = True
        kill_descendants(os.getpid())
        raise KeyboardInterrupt

    def succeed(self) -> None:
        """A trial that raised an error fails the run only now, when the report shows the gap."""
        plan = self.plan.anew()
        # A dataset that was first read in this run may not be the one that the records had.
        if changed := [name for name in plan.datasets if self._was_other(plan, name)]:
            text = (
                f"{plan.datasets[changed[0]].title} turned out to be other data than some of its "
                "records were made from. They are set aside. Run again to train their trials."
            )
            write_text(plan.folder.live("errors") / "other-data", text)
            sys.exit(text)
        if text := failures(
            plan, [t for b in sorted(self.asked) for t in members(plan.conditions, b)]
        ):
            sys.exit(text)

    def _was_other(self, now: Plan, name: str) -> bool:
        if set(self.plan.fingerprints(name)) <= set(now.fingerprints(name)):
            return False
        lost = (t for t in self.plan.selected if t.dataset.name == name and not now.record(t))
        return any(map(self.plan.record, lost))

    def fail(self, wants_report: bool) -> None:
        """A job died for good or a dataset failed, which holds back the report. Draw the rest."""
        plan, wanted = self.plan.anew(), wants_report and not self.stopped
        if wanted and plan.pending and (plan.results or plan.folder.runs.exists()):
            steps.aggregate(plan)
            draw_all(plan.folder.runs, plan.folder.path, outputs(plan.study))
