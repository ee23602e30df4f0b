"""What planning and drawing know of a study's task. Its code is `goodie/tasks/NAME.py`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from goodie.spec.settings import LOOP, SHARED, Setting


@dataclass(frozen=True)
class Task:
    name: str
    tag: str = ""  # sets its trials apart in a label; the usual task has none
    on_labels: bool = True  # it is scored on node labels, by the dataset's own metric
    settings: Mapping[str, Setting] = field(default_factory=dict)  # that every method gains
    defaults: Mapping[str, Any] = field(default_factory=dict)  # a dataset's win over these
    overrides: Mapping[str, Any] = field(default_factory=dict)  # and these over a dataset's
    former: Mapping[str, Any] = field(default_factory=dict)  # an earlier release's defaults
    # For estimates of time:
    epochs: int = 380  # of a typical trial
    slow_epochs: int = 0  # of those, the ones that a shorter patience doesn't save
    edge_seconds: float = 0  # an epoch's time for each edge, where the task's loss sets that


NODE = Task("node")
LINK = Task(
    "link",
    tag="link",
    on_labels=False,
    # An encoder is trained, even where the node method is not.
    settings={name: SHARED[name] for name in LOOP} | {"self_loops": Setting(True, implied=True)},
    defaults={"learning_rate": 0.01, "hidden": 32, "dropout": 0.0, "self_loops": True},
    overrides={"lambda": 0.0},
    former={"max_epochs": 1000},
    epochs=800,
    slow_epochs=600,
    edge_seconds=2e-7,
)
TASKS = {task.name: task for task in (NODE, LINK)}
