"""Starts Snakemake for `goodie reproduce`, stops it, and says how it ended."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from goodie.errors import UserError
from goodie.paths import ROOT, python_path
from goodie.study.plan import Plan
from goodie.study.summary import failures
from goodie.workflow.causes import causes
from goodie.workflow.drawing import outputs
from goodie.workflow.run import LAUNCHED, PARENT, kill_descendants, on_stop

GRACE = 30  # seconds for Snakemake to cancel a cluster's jobs
_MAIN, _LINES = ("node_classification", "link_prediction", "label_budget", "ranks", "main"), 100


def _start(plan: Plan, folder: Path, flags: list[str], **how: Any) -> subprocess.Popen[bytes]:
    config = [f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in plan.request.config().items()]
    command = [sys.executable, "-m", "snakemake", *flags, "--snakefile", str(ROOT / "Snakefile")]
    command += ["--directory", str(folder), "--config", *config]
    ours = {"PYTHONPATH": python_path(), LAUNCHED: str(plan.folder.path), PARENT: str(os.getpid())}
    return subprocess.Popen(command, env=os.environ | ours, **how)


def inspect(plan: Plan, flags: list[str]) -> int:
    """Snakemake writes files of its own, so it gets a scratch folder of links to the study's."""
    folder = plan.folder.path
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, ".snakemake").mkdir()
        for entry in (*folder.glob("[!.]*"), *folder.glob(".snakemake/metadata")):
            (link := scratch / entry.relative_to(folder)).symlink_to(entry)
            os.utime(link, ns=(0, entry.stat().st_mtime_ns), follow_symlinks=False)
        return _start(plan, Path(scratch), flags).wait()


def execute(plan: Plan, flags: list[str], watch: Callable[..., None]) -> int:
    plan.request = replace(plan.request, reuse=None)  # those records are in the store by now
    (log := plan.folder.path / "logs" / "snakemake.log").parent.mkdir(exist_ok=True)
    with log.open("wb") as file:
        started = log.stat().st_mtime  # by the file system's clock
        process = _start(plan, plan.folder.path, flags, stdout=file, stderr=file)
    try:
        on_stop(lambda number, _: sys.exit(128 + number))
        watch(process, plan)
    finally:
        if process.poll() is None:
            on_stop(signal.SIG_IGN)
            process.terminate()
            try:
                process.wait(GRACE)
            except subprocess.TimeoutExpired:
                kill_descendants(os.getpid())
            print("Stopped. Finished trials are kept: the same command goes on.", file=sys.stderr)
    return _conclude(plan.anew(), process.returncode, log, started)


def _headline(plan: Plan) -> str:
    """The first of the study's main tables that fits a screen or two, or else the shortest."""
    drawn = [f"{one}.md" for one in outputs(plan.study) if not one.appendix]
    files = (
        plan.folder.path / f"tables/{name}.md" for name in _MAIN if f"tables/{name}.md" in drawn
    )
    texts = [file.read_text(encoding="utf-8") for file in files if file.exists()]
    text = min(texts, key=lambda text: max(text.count("\n"), _LINES), default="")
    return f"\n{text}\n" if text else ""


def _conclude(plan: Plan, status: int, log: Path, started: float) -> int:
    folder, gaps = plan.folder.path, failures(plan, plan.selected) if status else ""
    if (report := folder / "report.html").exists() and (gaps or not status):
        print(_headline(plan), end="")
        print(f"Report:  {report}")
        print(f"Records: {plan.folder.runs}, beside figures/, tables/ and notebooks/")
    found = causes(folder, started) if status else []
    if mistakes := [*plan.folder.told("errors"), *found]:
        raise UserError(" ".join(mistakes))
    if status:
        if "Job stats:" not in (said := log.read_text(encoding="utf-8", errors="replace")):
            gaps = said.rpartition("Building DAG of jobs...")[2].strip()  # why no job began
        print(f"{gaps}\nThe run failed. Snakemake's log is {log}.".strip(), file=sys.stderr)
    return int(bool(status))
