"""Options that several commands share."""

from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

data = click.option(
    "--data",
    type=FOLDER,
    envvar="GOODIE_DATA",
    show_envvar=True,
    help="Read datasets from this folder instead of downloading them. It is never written to.",
)
device = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N."
)
