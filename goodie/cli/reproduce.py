"""`goodie reproduce`"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from goodie.cli import options
from goodie.errors import UserError
from goodie.paths import PACKAGE, ROOT

if TYPE_CHECKING:
    from goodie.study.plan import Plan

FAILURES_SHOWN = 20


class _PassesOn(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """What follows `--` is Snakemake's, also when no study is named before it."""
        end = args.index("--") if "--" in args else len(args)
        ctx.meta["snakemake"] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


@click.command(cls=_PassesOn, epilog="Arguments after -- go to Snakemake.")
@click.argument("study", default="demo")
@options.data
@click.option("--out", type=options.FOLDER, default="results", show_default=True)
@click.option(
    "--profile", default="local", show_default=True, help="local, gpu, slurm or a folder."
)
@click.option("--dry-run", "-n", is_flag=True, help="Show what would run, and run nothing.")
@click.option("--container", is_flag=True, help="Run in the image, with Docker or Podman.")
@click.option("--datasets", help="Train only these, such as cora,citeseer.")
@click.option("--methods", help="Train only these, such as lp,goodie.")
@click.option("--tasks", help="Train only node or link.")
@click.option("--masks", help="Train only uniform or structural.")
@click.option("--missing-rates", "--rates", help="Train only these, such as 0.5,0.9999.")
@click.option("--seeds", help="Train only these, such as 0-2.")
@click.option("--device", help="cpu, cuda or auto. The default is the profile's.")
@click.option("--jobs-per-card", type=click.IntRange(1), help="With the gpu profile. Default: 1.")
@click.option("--account", help="The Slurm account.")
@click.option("--partition", help="The Slurm partition.")
@click.option("--retrain-stale", is_flag=True, help="Retrain records that other source code made.")
@click.pass_context
def reproduce(
    ctx: click.Context,
    profile: str,
    dry_run: bool,
    container: bool,
    account: str | None,
    partition: str | None,
    **config: Any,
) -> None:
    """Run a STUDY (demo, quick, paper, beyond, measured or FILE.yaml) and draw its results."""
    if container:
        raise UserError("--container builds the image from a checkout: use ./reproduce there.")
    from goodie.cli.profiles import Profile
    from goodie.study.launch import begin, describe
    from goodie.study.plan import PLAN_VARIABLE

    chosen = Profile.named(profile)
    request = chosen.request(config)
    flags = [*chosen.flags(request, account, partition, dry_run), *ctx.meta["snakemake"]]
    dry_run = dry_run or bool({"-n", "--dry-run", "--dryrun"} & set(flags))
    plan, lock = begin(request, dry_run)
    summary = "\n".join(describe(plan))
    if lock is not None:
        click.echo(summary)
        ctx.exit(_execute(plan, flags, lock))
    with tempfile.TemporaryDirectory() as scratch:
        if not plan.folder.exists():  # Snakemake would create it
            plan = replace(plan, request=replace(request, out=Path(scratch)))
        os.environ[PLAN_VARIABLE] = str(plan.save(Path(scratch) / "plan.pickle"))
        flags += ["--dry-run", "--quiet", "rules", "host", "reason"]
        status = _snakemake(plan.folder, flags).wait()
    click.echo(f"\n{summary}")  # last, where Snakemake's tables don't push it off the screen
    ctx.exit(status)


def _snakemake(folder: Path, flags: list[str], **how: Any) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    command += ["--directory", str(folder), *flags]
    path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path}, **how)


def _execute(plan: Plan, flags: list[str], lock: int) -> int:
    from goodie.cli.progress import watch
    from goodie.study.folder import mark_changed
    from goodie.study.steps import failures

    log = plan.folder / "logs" / "snakemake.log"
    log.parent.mkdir(exist_ok=True)

    def execute() -> int:
        with log.open("ab") as file:
            process = _snakemake(plan.folder, flags, stdout=file, stderr=file, pass_fds=[lock])
        try:
            watch(process, plan)
        except KeyboardInterrupt:
            with suppress(subprocess.TimeoutExpired):  # a terminal sent it the signal too
                process.wait(timeout=5)
            process.send_signal(signal.SIGINT)
            process.wait()
            click.echo(
                "Stopped. Finished trials are kept, and the same command carries on.", err=True
            )
            raise SystemExit(130) from None
        return process.returncode

    status = execute()
    if status:
        _raise_user_error(plan)
    failed = failures(plan)
    if failed and not all(plan.receipt("run", name).exists() for name in plan.jobs):
        # A job died for good, which holds back the drawing. Draw what there is.
        mark_changed(plan.folder)
        replace(plan, jobs={}, embeddings={}, fingerprints=plan.known_fingerprints()).save(
            plan.path
        )
        execute()
    if (plan.folder / "report.html").exists() and (failed or not status):
        _show_results(plan)
    if failed:
        more = [f"… and {len(failed) - FAILURES_SHOWN:,} more"] * (len(failed) > FAILURES_SHOWN)
        lines = [f"{len(failed):,} trials have no result:", *failed[:FAILURES_SHOWN], *more]
        click.echo("\n  ".join(lines), err=True)
    if status:
        click.echo(f"The run failed. Snakemake's log is {log}.", err=True)
    return 1 if status or failed else 0


def _raise_user_error(plan: Plan) -> None:
    """A job that met a user's mistake, such as a damaged file, ended its log with the message."""
    for stage in ("prepare", "run"):
        for log in sorted((plan.folder / "logs" / stage).glob("*.log")):
            last = log.read_text(errors="replace").strip().rpartition("\n")[2]
            if last.startswith("Error: "):
                raise UserError(last.removeprefix("Error: "))


def _show_results(plan: Plan) -> None:
    headline = plan.folder / "tables" / "node_classification.md"
    if headline.exists():
        click.echo(f"\n{headline.read_text(encoding='utf-8')}")
    click.echo(f"Report:  {plan.folder / 'report.html'}")
    click.echo(f"Records: {plan.folder / 'runs.csv'}, beside figures/, tables/ and notebooks/")
