"""All that a study, the planner and the figures know about a method and about a mask."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from goodie.spec.declared import Declaration
from goodie.spec.settings import NETWORK, NETWORK_GRID, SHARED, Setting
from goodie.spec.task import TASKS

if TYPE_CHECKING:
    from goodie.spec.trial import Trial

BOTH_TASKS = ("node", "link")


@dataclass(frozen=True)
class Cost:
    """Rough, to size jobs and to ask a scheduler. No result depends on it."""

    node_seconds: float = 3e-7  # an epoch's time for each node
    trained_seconds: float = 1.6e-6  # on top of that, for each training node
    edge_seconds: float = 2e-9  # and for each edge and class
    # The first layer's work as a share of a dense product: a number, or a function of the trial.
    dense: "float | Callable[[Trial], float]" = 0
    fills_all: bool = False  # also the columns that nothing was observed in
    pairs: "Callable[[Trial], bool]" = lambda trial: False  # an epoch compares all pairs of nodes
    copies: int = 3  # of the N × F features in memory
    node_bytes: int = 12_000
    once: float = 0  # the time for each node of a method that has no epochs


@dataclass(frozen=True)
class Method(Declaration):
    """Describes a function `(problem, settings) → scores or Fit`."""

    _: KW_ONLY
    # A network trains for epochs, and a stack fits weights on the labels that are held out.
    kind: Literal["network", "stack", "direct"] = "network"
    takes: tuple[str, ...] = NETWORK  # shared settings, with the dataset's and the task's defaults
    settings: Mapping[str, Setting] = field(default_factory=dict)  # its own
    # For a search; None is a network's usual one. A value of None is the dataset's default.
    grid: Mapping[str, Sequence[Any]] | None = None
    # For `goodie.fit` and pooled labels, whose folds pick among these values. A lone one is fixed.
    user_grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    tasks: tuple[str, ...] = ("node",)
    # For links, "pairs" is a `Ranker`. The others there are embeddings, which the task trains.
    scores: Literal["logits", "shares", "pairs"] = "logits"
    needs_labels: bool = False  # also for links
    sees_features: bool = True
    needs_features: bool = False  # `goodie.fit` skips it on a graph that has none
    needs_validation: bool = False  # it can't be fitted to one set of labels
    embedding: str | None = None  # the random-walk embedding that it reads
    projectable: bool = False  # its `Fit` has an embedding for t-SNE
    unranked: str = ""  # why the leaderboard doesn't rank it
    # Its sums may run in another order in another release, so `verify` can't ask for equality.
    rounding_varies: "Callable[[Trial], bool]" = lambda trial: False
    cost: Cost = field(default_factory=Cost)
    look: tuple[str, str] | None = None  # a colour and a Matplotlib marker
    # By task, the other declarations of its name.
    forms: Mapping[str, Self] = field(default_factory=dict)

    def beside(self, other: Self) -> Self:
        """Two declarations may share a name if they share no task. The one for nodes stands."""
        if set(self.tasks) & set(other.tasks):
            return super().beside(other)
        first, second = (other, self) if "node" in other.tasks else (self, other)
        forms = {**first.forms, **dict.fromkeys(second.tasks, second)}
        return replace(first, tasks=first.tasks + second.tasks, forms=forms)

    def on(self, task: str) -> Self:
        return self.forms.get(task, self)

    @property
    def version(self) -> str:
        """For a trial's key."""
        return self.revision

    def settings_for(self, task: str) -> dict[str, Setting]:
        form = self.on(task)
        shared = {name: SHARED[name] for name in form.takes}
        trained = {} if form.scores == "pairs" else TASKS[task].settings
        return {**shared, **trained, **form.settings}

    def defaults(self, task: str, shared: Mapping[str, Any]) -> dict[str, Any]:
        declared = {name: setting.default for name, setting in self.on(task).settings.items()}
        return {name: shared.get(name) for name in self.settings_for(task)} | declared

    def former(self, task: str) -> dict[str, Any]:
        """The defaults that have changed, as they were. Records with those are now variants."""
        own, known = self.on(task).settings, self.settings_for(task)
        changed = {k: s.implied for k, s in own.items() if s.implied not in (..., s.default)}
        return {k: value for k, value in TASKS[task].former.items() if k in known} | changed

    def unranked_with(self, settings: Mapping[str, Any]) -> str:
        reasons = (s.unranked for name, s in self.settings.items() if settings.get(name))
        return self.unranked or next(filter(None, reasons), "")

    def grid_for(self, task: str) -> dict[str, Sequence[Any]]:
        grid = NETWORK_GRID if (own := self.on(task).grid) is None else own
        free = self.settings_for(task).keys() - TASKS[task].overrides.keys()
        return {name: values for name, values in grid.items() if name in free}

    def recorded(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """A record's settings, with those that were added since it was made."""
        added = {name: s.implied for name, s in self.settings.items() if s.implied is not ...}
        return self.effective(added | dict(settings))

    def effective(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        idle = {k for k, s in self.settings.items() if s.needs and not settings.get(s.needs)}
        return {name: value for name, value in settings.items() if name not in idle}


@dataclass(frozen=True)
class Mask(Declaration):
    """Describes a function `(graph, split, missing_rate, generator) → True where observed`.

    That is N × F, or N × 1 for whole nodes. The title ends the sentence "Test accuracy when …".
    """

    _: KW_ONLY
    plain_ends: bool = False  # rate 0 hides nothing and rate 1 everything, as with others so marked
    needs_labels: bool = False  # or their split
    reveals_class: bool = False  # which values a node lacks says something of its class
