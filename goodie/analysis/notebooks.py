"""Runs notebooks through papermill."""

import os
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from fnmatch import filter as matching
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from goodie.analysis.outputs import Output, by_execution, by_series, published_by
from goodie.files import atomic
from goodie.paths import NOTEBOOKS, python_path

_AT_START = "from goodie.allocator import collect_rarely; collect_rarely()"


def _trimmed(name: str, appendix: str, wanted: list[str], folder: str) -> Path:
    """Without the cells of other outputs, and without the names that the last notebook left."""
    notebook, kept = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4), list[Any]()
    wanted = [one.replace(f"/{appendix}-", "/") for one in wanted]
    for cell in notebook.cells:
        call = published_by(cell)
        if call and not matching(wanted, f"{call[1]}s/{call[2]}".replace("{mask}", "*")):
            kept.pop()  # its title and caption
        else:
            kept.append(cell)
    notebook.cells = [nbformat.v4.new_code_cell("%reset -f"), *kept]
    nbformat.write(notebook, copy := Path(folder, f"{name}.ipynb"))
    if unknown := {"runs_csv", "out", "wanted"} - set(papermill.inspect_notebook(copy)):
        raise ValueError(f"{name}.ipynb lacks the parameters {sorted(unknown)}.")  # it only warns
    return copy


def execute(runs: Path, out: Path, wanted: Mapping[str, list[str]]) -> None:
    """In one kernel. `wanted` has the names of each execution's outputs."""
    os.environ["PYTHONPATH"] = python_path()
    with tempfile.TemporaryDirectory() as scratch:
        # This Python, whatever kernels the user has, on sockets that no job races for.
        kernels = KernelSpecManager(kernel_dirs=[])
        kernel = AsyncKernelManager(kernel_spec_manager=kernels, transport="ipc", ip=f"{scratch}/k")
        try:
            for execution, names in wanted.items():
                appendix, _, name = execution.rpartition("/")
                notebook = _trimmed(name, appendix, names, scratch)
                parameters = {"runs_csv": str(runs), "out": str(out), "wanted": names}
                if "appendix" in papermill.inspect_notebook(notebook):
                    parameters["appendix"] = appendix
                with atomic(out / "notebooks" / f"{execution}.ipynb") as draft:
                    papermill.execute_notebook(
                        notebook,
                        str(draft).replace("{", "{{").replace("}", "}}"),  # read as a template
                        parameters,
                        kernel_name="python3",
                        progress_bar=False,
                        request_save_on_cell_execute=False,
                        start_timeout=300,
                        km=kernel,
                        extra_arguments=[f"--IPKernelApp.exec_lines={_AT_START}"],
                    )
        finally:
            if kernel.has_kernel:  # a graceful stop is slow, and may print a false error
                run_sync(kernel.shutdown_kernel)(now=True)


def execute_all(runs: Path, out: Path, outputs: list[Output]) -> None:
    """Outside the workflow."""
    with ThreadPoolExecutor() as pool:  # each waits for a kernel of its own
        list(
            pool.map(
                lambda some: execute(runs, out, by_execution(some)), by_series(outputs).values()
            )
        )
