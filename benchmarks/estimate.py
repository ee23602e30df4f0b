"""The planner's estimate beside the time that the committed records took."""

import tempfile

import pandas as pd

from goodie.study.cost import trial_seconds
from goodie.study.plan import Plan
from goodie.study.request import Request


def estimate(data, device):
    """Measured CPU time over the estimate, with the number of the paper's trials behind it."""
    with tempfile.TemporaryDirectory() as empty:  # a plan only reads
        plan = Plan(Request.of({"study": "paper", "reuse": "measured", "out": empty}))
    times = pd.DataFrame(
        (trial.dataset.title, record["hardware"], record["cpu_seconds"], trial_seconds(trial))
        for trial in plan.selected
        if (record := plan.record(trial))
    ).set_axis(["dataset", "processor", "measured", "estimated"], axis=1)

    def ratio(some):
        return f"{some.measured.sum() / some.estimated.sum():.2f} ({len(some):,})"

    processors = sorted(set(times.processor))
    yield "Dataset", "All", *processors
    for title, some in times.groupby("dataset", sort=False):
        cells = {name: ratio(part) for name, part in some.groupby("processor")}
        yield title, ratio(some), *(cells.get(name, "") for name in processors)
