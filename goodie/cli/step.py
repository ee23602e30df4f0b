"""`goodie step`: what the workflow's rules call."""

import json
from pathlib import Path

import click

from goodie.errors import UserError
from goodie.files import digest, write_text


@click.command(hidden=True)
@click.argument("config", type=json.loads)
@click.argument("rule")
@click.argument("words", nargs=-1)
def step(config: dict[str, str], rule: str, words: tuple[str, ...]) -> None:
    """Do one RULE's job for the request in CONFIG. A quick one imports little."""
    folder = Path(config["out"], Path(config["study"]).stem)
    if rule == "draw":
        from goodie.analysis.notebooks import execute

        execute(folder / "runs.csv", folder, json.loads(words[0]))
    elif rule == "report":
        from goodie.workflow.drawing import write_report

        write_report(folder / "runs.csv", folder, words)
    else:
        from goodie.study import steps
        from goodie.study.folder import Folder
        from goodie.study.plan import Plan
        from goodie.study.request import Request

        try:
            request = Request.of(config)
            getattr(steps, rule)(Plan(request) if rule == "aggregate" else request, *words)
        except UserError as error:
            write_text(Folder(folder).live("errors") / digest(str(error)), str(error))
            raise
