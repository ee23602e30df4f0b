"""`goodie reproduce`"""

import re
from itertools import takewhile
from pathlib import Path
from typing import Any

import click

from goodie.cli import options
from goodie.errors import UserError, require_posix

_DRY_RUN = r"-[pkFq]*n[pkFq]*|--dry-?run"
_INSPECTION = r"-[lSD]|--(lint|list.*|.*dag|.*graph|(detailed-)?summary|report|help)"


class _PassesOn(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """What follows `--` is Snakemake's, also when no study is named before it."""
        end = args.index("--") if "--" in args else len(args)
        rest = [part for word in args[end + 1 :] for part in re.split("(?<=^--report)=", word)]
        ctx.meta["config"] = {}
        if "--config" in rest:  # it would replace ours, so it joins the request
            start = rest.index("--config")
            pairs = list(takewhile(re.compile(r"\w+=").match, rest[start + 1 :]))
            ctx.meta["config"] = dict(pair.split("=", 1) for pair in pairs)
            del rest[start : start + 1 + len(pairs)]
        if "--report" in rest:  # Snakemake would write it into a scratch folder
            at = rest.index("--report") + 1
            named = rest[at:] and not rest[at].startswith("-")
            rest.insert(at, str(Path(rest.pop(at) if named else "report.html").resolve()))
        ctx.meta["snakemake"] = rest
        return super().parse_args(ctx, args[:end])


@click.command(cls=_PassesOn, epilog="Arguments after -- go to Snakemake, which runs the jobs.")
@click.argument("study", default="demo")
@options.data
@options.out
@click.option(
    "--reuse",
    metavar="SOURCE",
    help="Reuse finished trials: `measured` for ours, a runs.csv or an output folder.",
)
@click.option("--profile", default="local", help="local (the default), gpu, slurm or a folder.")
@click.option("--dry-run", "-n", is_flag=True, help="Show what would run, and run nothing.")
@click.option("--container", is_flag=True, help="Run in a container, with Docker or Podman.")
@click.option("--datasets", help="Train only these, such as cora,citeseer.")
@click.option("--methods", help="Train only these, such as lp,goodie.")
@click.option("--tasks", help="Train only this task: node or link.")
@click.option("--masks", help="Train only these, such as uniform.")
@click.option("--missing-rates", "--rates", help="Train only these, such as 0.5,0.9999.")
@click.option("--seeds", help="Train only these, such as 0-2.")
@click.option("--device", help="cpu, cuda or auto. The default is the profile's.")
@click.option("--jobs-per-card", type=click.IntRange(1), help="Maximum jobs per GPU. Default: 1.")
@click.option("--account", help="The Slurm account.")
@click.option("--partition", help="The Slurm partition for training jobs.")
@click.option("--cpu-partition", help="The Slurm partition for jobs that need no GPU.")
@click.option("--gres", help="Slurm's --gres, such as gpu:1, in place of --gpus=1.")
@click.option("--retrain-stale", is_flag=True, help="Retrain after edits to goodie's code.")
@click.pass_context
def reproduce(ctx: click.Context, profile: str, dry_run: bool, **config: Any) -> None:
    """Train a STUDY, and draw its figures and tables.

    STUDY is FILE.yaml, or one of demo (the default), quick, paper, measured, beyond, headline,
    robustness, links, pooled-labels, label-budget and nothing-missing. docs/running.md describes
    them.
    """
    require_posix()
    if config.pop("container"):
        raise UserError("--container builds the image from a checkout: use ./reproduce there.")
    from goodie.cli.profiles import Profile
    from goodie.cli.progress import watch
    from goodie.study.plan import Plan
    from goodie.study.steps import take_in
    from goodie.study.summary import describe
    from goodie.workflow import launch
    from goodie.workflow.drawing import left_out, outputs

    chosen, passed = Profile(profile), ctx.meta["snakemake"]
    account = config.pop("account")
    inspects = any(re.fullmatch(_INSPECTION, word) for word in passed)
    only_reads = dry_run or inspects or any(re.fullmatch(_DRY_RUN, word) for word in passed)
    request = chosen.request(config | ctx.meta["config"])
    # --keep-going ends the list of resources, so that a target can follow.
    flags = [*chosen.flags(request, account, only_reads), "--keep-going", *passed]
    plan = Plan(request)
    outputs(plan.study)  # every mistake is found before anything is written
    for note in left_out(plan.study):
        click.echo(note, err=True)
    # A dry run needs no dataset but a user's tables, whose size is unknown without them.
    plan.require_files(t.dataset for t in plan.pending if not (only_reads and t.dataset.size.nodes))
    if only_reads:
        flags += [] if inspects else ["--dry-run", "--quiet", "rules", "host", "reason"]
        status = launch.inspect(plan, flags)
        if not inspects:
            click.echo(f"\n{describe(plan)}")  # last, so that it stays on the screen
        ctx.exit(status)
    ctx.call_on_close(plan.folder.lock().release)
    plan = plan.anew()  # it may have waited for another run
    click.echo(describe(plan))
    take_in(plan)
    ctx.exit(launch.execute(plan, flags, watch))
