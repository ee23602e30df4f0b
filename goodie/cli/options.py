"""Options that several commands share."""

from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

out = click.option(
    "--out", type=FOLDER, default="results", show_default=True, help="The folder for results."
)
data = click.option(
    "--data",
    type=FOLDER,
    envvar="GOODIE_DATA",
    show_envvar=True,
    help="Read datasets from this folder, and download none.",
)
device = click.option("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N.")
