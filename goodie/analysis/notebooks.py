"""Runs a notebook through papermill."""

import os
import tempfile
from pathlib import Path

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from goodie.analysis.catalog import Output
from goodie.files import atomic
from goodie.paths import NOTEBOOKS, PACKAGE


def execute(name: str, runs: Path, out: Path, outputs: tuple[Output, ...]) -> None:
    source = NOTEBOOKS / f"{name}.ipynb"
    parameters = {
        "runs_csv": str(runs),
        "out": str(out),
        "wanted": [f"{o.kind}/{o.name}" for o in outputs if o.notebook == name],
    }
    if unknown := set(parameters) - set(papermill.inspect_notebook(source)):  # papermill only warns
        raise ValueError(f"{source} lacks the parameters {sorted(unknown)}.")
    if str(PACKAGE.parent) not in (path := os.environ.get("PYTHONPATH", "")).split(os.pathsep):
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PACKAGE.parent), path]))

    with tempfile.TemporaryDirectory() as sockets, atomic(out / "notebooks" / source.name) as draft:

        class Kernel(AsyncKernelManager):
            """This Python, whatever kernels the user has, on sockets that no job races for."""

            def __init__(self, **options: object) -> None:
                own = KernelSpecManager(kernel_dirs=[])
                super().__init__(
                    transport="ipc", ip=f"{sockets}/k", kernel_spec_manager=own, **options
                )

        papermill.execute_notebook(
            source,
            draft,
            parameters,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            start_timeout=300,
            shutdown_kernel="immediate",  # a graceful stop is slow, and may print a false error
            kernel_manager_class=Kernel,
        )
