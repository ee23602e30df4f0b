"""The command group. Each command imports its libraries when it runs, so `--help` is quick."""

import os
from typing import Any

import click

from goodie import allocator
from goodie.cli.bank import bank
from goodie.cli.predict import impute, link, predict
from goodie.cli.render import render
from goodie.cli.reproduce import reproduce
from goodie.cli.run import run
from goodie.cli.step import step
from goodie.cli.verify import verify
from goodie.errors import UserError, enough_memory


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of their use, and not of the alphabet."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        """A user's mistake, or a file that the system refuses, is one message and exit status 2."""
        try:
            with enough_memory():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (UserError, OSError) as error:
            click.echo(f"Error: {' '.join(str(error).splitlines())}", err=True)
            ctx.exit(2)


@click.group(
    cls=_Commands, commands=[reproduce, run, render, verify, bank, predict, impute, link, step]
)
@click.version_option(package_name="goodie")
def main() -> None:
    """Learning on graphs with missing features: GOODIE (Yun et al., KDD 2025), reproduced."""
    for name, value in allocator.TORCH.items():
        os.environ.setdefault(name, value)
    allocator.exit_quickly()
    allocator.collect_rarely()
