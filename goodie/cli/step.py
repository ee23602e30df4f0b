"""`goodie step`: what the workflow's rules call."""

from pathlib import Path

import click


@click.command(hidden=True)
@click.argument("saved", type=click.Path(exists=True, path_type=Path))
@click.argument("stage")
@click.argument("name", required=False)
def step(saved: Path, stage: str, name: str) -> None:
    """Do one stage of the plan in the file SAVED."""
    from goodie.study import steps
    from goodie.study.plan import Plan

    plan = Plan.load(saved)
    match stage:
        case "prepare" | "embed" | "run":
            getattr(steps, stage)(plan, name)
        case "aggregate":
            steps.aggregate(plan)
        case "notebook":
            from goodie.analysis.notebooks import execute

            execute(name, plan.folder / "runs.csv", plan.folder, plan.study.outputs)
        case "report":
            from goodie.analysis.report import write_report

            write_report(plan.folder / "runs.csv", plan.folder, plan.study.outputs, plan.study.name)
        case "audit":
            if lines := steps.failures(plan):
                raise SystemExit("\n".join([f"{len(lines)} trials failed:", *lines]))
            plan.receipt("audit", "passed").touch()
