"""The paper's figures and tables, in the order of its slides. In a reproduction, each takes the
place of any other of its name.

Their cells have more tags than those in `goodie.analysis.outputs`:

    claim:N        the report gives that claim and our verdict after it
    numbers:NAME   and so for the published numbers of that table
    second         it is our second view of the output before it
    verdict        only a study of the paper may have it
    whole          the report folds none of its parts
    apart          it is no part of the paper
"""

from collections.abc import Iterable

from goodie.analysis import outputs
from goodie.paper import grid
from goodie.records.schema import Record

_ORDER = ["structure", "accuracy_by_rate", "node_classification", "link_prediction", "ablations"]
OUTPUTS = outputs.declared("paper", [*_ORDER, "setup", "verdicts"], grid.MASKS)


def topics(records: Iterable[Record]) -> set[str]:
    """What a reproduction shows beyond the paper, whose own figures compare graphs and masks."""
    found = outputs.topics(records) - {"datasets", "masks", "splits"}
    return {topic for topic in found if not topic.startswith(("goodie:", "task="))}
