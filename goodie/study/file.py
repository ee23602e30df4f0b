"""The shape of a study file. Every value is read as text, so YAML guesses no types."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    model_validator,
)

from goodie.errors import UserError, choose

LARGEST_FILE = 2**20
T = TypeVar("T")


def _listed(value: object) -> object:
    """`a, b` and a single value mean the same as a YAML list."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, dict) else value


def _spaced(value: object) -> object:
    """Split only where a space follows the comma, since 0,1 may be a decimal."""
    return re.split(r",\s+", value) if isinstance(value, str) else value


Many = Annotated[list[T], BeforeValidator(_listed)]
Values = Annotated[list[str], BeforeValidator(_spaced)]


class _Section(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, entries: Any) -> Any:
        if not isinstance(entries, dict):
            raise UserError("expected lines of the form 'key: value'.")
        keys = [
            choose("key", "_".join(k.replace("-", " ").split()), cls.model_fields) for k in entries
        ]
        if len(set(keys)) < len(keys):
            raise UserError(f"the key {max(keys, key=keys.count)} is given twice.")
        return dict(zip(keys, entries.values(), strict=True))


class UserDataset(_Section):
    name: str
    file: str | None = None  # an .npz, in place of the tables
    nodes: str | None = None
    edges: str | None = None
    graph: str | None = None  # GraphML, GML or GEXF, in place of those two
    label: str | None = None
    id: str | None = None
    split: Values = []
    edge_split: str | None = None
    metric: str = "accuracy"
    ignore: Values = []
    ends: Many[str] = []
    edge_format: str = "table"
    unknown_ends: str = "error"
    encoding: str | None = None
    edges_encoding: str | None = None
    categorical: Values = []
    missing: Values = []
    settings: dict[str, str] = {}


class UserMethod(_Section):
    name: str
    file: str | None = None
    method: str | None = None  # a built-in one, in place of the file
    settings: dict[str, str] = {}
    grid: dict[str, Values] | None = None
    sees_features: bool = True
    scores: str = "logits"


class SearchSection(_Section):
    """What it leaves out of the cells comes from the experiments."""

    candidates: Annotated[int, Field(ge=1, le=1000)] = 6
    masks: Many[str] = []
    missing_rates: Values = []
    seeds: Annotated[Values, Field(min_length=1)] = ["0"]


_NAME_OR_ENTRY = Discriminator(lambda entry: "(name)" if isinstance(entry, str) else "(entry)")
_Name = Annotated[str, Tag("(name)")]


class Experiment(_Section):
    """A grid of trials. What it leaves out comes from the top of the file."""

    datasets: Many[Annotated[_Name | Annotated[UserDataset, Tag("(entry)")], _NAME_OR_ENTRY]] = []
    methods: Many[Annotated[_Name | Annotated[UserMethod, Tag("(entry)")], _NAME_OR_ENTRY]] = []
    task: str = "node"
    masks: Many[str] = ["uniform"]
    missing_rates: Values = ["0.9999"]
    seeds: Values = ["0-9"]
    labels_per_class: Many[str] = ["default"]
    validation_size: Many[str] = ["all"]
    pool_labels: bool = False
    settings: dict[str, str] = {}
    vary: dict[str, Values] = {}
    tsne: bool = False


class StudyFile(Experiment):
    title: str = ""
    description: str = ""
    paper: bool = False
    search: SearchSection | None = None
    reference: str = ""
    measure: str = ""
    tie_within: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    experiments: list[Experiment] = []
    also_show: Many[str] = []
    appendix: Many[str] = []
    figures: Many[str] = ["all"]
    tables: Many[str] = ["all"]

    def grids(self) -> list[Experiment]:
        """Each with only the settings that it gives itself."""
        parts = [{key: getattr(e, key) for key in e.model_fields_set} for e in self.experiments]
        return [self.model_copy(update={"settings": {}} | part) for part in parts or [{}]]


def _refuse_decimal_commas(nodes: list[yaml.Node]) -> None:
    """In brackets, YAML would read 0,5 as the two values 0 and 5."""
    for left, right in pairwise(nodes):
        touching = right.start_mark.index == left.end_mark.index + 1
        same_line = right.start_mark.line == left.start_mark.line
        if touching and same_line and left.value == "0" and str(right.value).isdigit():
            raise UserError(
                f"line {left.start_mark.line + 1}: 0,{right.value} may have a decimal comma. "
                "Write a decimal point, or a space after the comma."
            )


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping, keys = super().construct_mapping(node, deep), [key.value for key, _ in node.value]
        if len(mapping) < len(keys):  # YAML would keep the last in silence
            raise UserError(f"the key {max(keys, key=keys.count)} is given twice.")
        _refuse_decimal_commas([part for pair in node.value for part in pair])
        for key, value in node.value:
            if isinstance(value, yaml.SequenceNode) and key.value.lower() != "seeds":
                _refuse_decimal_commas(value.value)
        return mapping


def read_study_file(path: Path) -> StudyFile:
    if path.stat().st_size > LARGEST_FILE:
        raise UserError("it is larger than the limit of 1 MB.")
    try:
        with path.open("rb") as file:
            return StudyFile.model_validate(yaml.load(file, _Loader))
    except yaml.YAMLError as error:
        raise UserError(f"it is not valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        first = error.errors()[0]
        steps = (str(s + 1) if isinstance(s, int) else s for s in first["loc"])
        place = " → ".join(step for step in steps if not step.startswith("("))
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing":
            cause = "it is missing. Your own entry needs it, and a built-in one is just its name."
        raise UserError(f"{place}: {cause}" if place else cause) from None
