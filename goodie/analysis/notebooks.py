"""Runs a notebook through papermill."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from goodie.analysis.outputs import Output, by_notebook
from goodie.files import atomic
from goodie.paths import NOTEBOOKS, python_path


def execute(name: str, runs: Path, out: Path, wanted: list[str]) -> None:
    source = NOTEBOOKS / f"{name}.ipynb"
    parameters = {"runs_csv": str(runs), "out": str(out), "wanted": wanted}
    if unknown := set(parameters) - set(papermill.inspect_notebook(source)):  # papermill only warns
        raise ValueError(f"{source} lacks the parameters {sorted(unknown)}.")
    os.environ["PYTHONPATH"] = python_path()

    with tempfile.TemporaryDirectory() as sockets, atomic(out / "notebooks" / source.name) as draft:

        class Kernel(AsyncKernelManager):
            """This Python, whatever kernels the user has, on sockets that no job races for."""

            def __init__(self, **options: object) -> None:
                options["kernel_spec_manager"] = KernelSpecManager(kernel_dirs=[])
                super().__init__(transport="ipc", ip=f"{sockets}/k", **options)

        papermill.execute_notebook(
            source,
            str(draft).replace("{", "{{").replace("}", "}}"),  # it is read as a template
            parameters,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            start_timeout=300,
            shutdown_kernel="immediate",  # a graceful stop is slow, and may print a false error
            kernel_manager_class=Kernel,
        )


def execute_all(runs: Path, out: Path, outputs: list[Output]) -> None:
    """Outside the workflow."""
    wanted = {name: list(map(str, some)) for name, some in by_notebook(outputs).items()}
    with ThreadPoolExecutor(3) as pool:  # each waits for a kernel of its own
        list(pool.map(lambda name: execute(name, runs, out, wanted[name]), wanted))
