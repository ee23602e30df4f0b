"""Joins a study to the workflow that reads our Snakefile, as its own or as a module.

Snakemake ignores a module's `onstart`, `onsuccess` and `onerror`, and snakedeploy makes a module.
So the hooks are set on the workflow itself, where they run before any that the user gives.
"""

import sys
from collections.abc import Callable, Mapping
from typing import Any

from snakemake.settings.types import DeploymentMethod

from goodie import allocator
from goodie.analysis.outputs import Output
from goodie.errors import UserError, one_message, require_posix
from goodie.study.plan import Plan
from goodie.study.request import Request
from goodie.workflow.config import as_typed
from goodie.workflow.dag import Dag
from goodie.workflow.deployment import apptainer_flags
from goodie.workflow.drawing import outputs
from goodie.workflow.run import Run, follow_parent, is_launched


def attach(workflow: Any, config: Mapping[str, Any]) -> tuple[Dag, list[Output]]:
    """The study's `Dag` and outputs. Each `use rule` reads a module again, and gets the same."""
    allocator.exit_quickly()
    allocator.collect_rarely()
    attached = vars(workflow).setdefault("goodie_studies", {})
    with one_message():
        require_posix()
        request = Request.of(as_typed(config, workflow))
        if (key := str(request)) not in attached:
            attached[key] = _attach(workflow, request)
    return attached[key]


def _attach(workflow: Any, request: Request) -> tuple[Dag, list[Output]]:
    follow_parent()
    plan = Plan(request, adopted=not workflow.is_main_process)  # a cluster's job reads it too
    dag, drawn = Dag(plan, workflow), outputs(plan.study)
    if not workflow.is_main_process:
        return dag, drawn
    if getattr(workflow.execution_settings, "no_hooks", False):
        raise UserError("The workflow adopts records in a hook, so it can't run with --no-hooks.")
    plan.imported  # noqa: B018  a faulty record is found now, and not while the DAG is built
    for note in () if is_launched(plan) else plan.notes:
        print(note, file=sys.stderr)
    deployment, run = workflow.deployment_settings, Run(plan, dag.asked)
    if DeploymentMethod.APPTAINER in deployment.deployment_method:
        deployment.apptainer_args += f" {apptainer_flags(plan)}"
    _hook(workflow, "onstart", lambda: run.start(bool(deployment.deployment_method)))
    _hook(workflow, "onsuccess", run.succeed)
    _hook(workflow, "onerror", lambda: run.fail(dag.gathers))
    return dag, drawn


def _hook(workflow: Any, name: str, ours: Callable[[], None]) -> None:
    register = getattr(workflow, name)  # what the directive calls

    def go_first() -> None:
        theirs = getattr(workflow, f"_{name}")

        def both(log: object) -> None:
            ours()
            theirs(log)

        setattr(workflow, f"_{name}", both)

    def register_after_ours(function: Callable[..., None]) -> None:
        register(function)
        if workflow.modifier.is_main_snakefile():
            go_first()

    go_first()
    setattr(workflow, name, register_after_ours)
