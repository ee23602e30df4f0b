"""What figures and tables call things."""

from goodie.data.datasets import DATASETS
from goodie.methods import METHODS

NOT_MEASURED = "not measured"
# A setting's values with their titles. GOODIE's own comes first.
FUSIONS = {"attention": "Attention", "random-half": "Random half", "random": "Random weights"}
FUSIONS |= {"sum": "Sum", "mean": "Mean", "concat": "Concat"}
LOSSES = {"pseudocon": "PseudoCon", "none": "No contrast", "supcon": "SupCon"}
LOSSES |= {"strong-only": "Strong pairs", "neutral": "Neutral pairs", "weak": "Weak pairs"}
LOSSES |= {"strong": "Strong and neutral", "exact": "Exact", "scaled": "Scaled"}
LOSSES |= {"repulsion": "Repulsion alone"}


def dataset_title(name: str) -> str:
    """The name may go on with a label budget."""
    graph, *budget = name.partition(", ")
    return "".join([DATASETS[graph].title if graph in DATASETS else graph, *budget])


def percent(share: float) -> str:
    return f"{100 * share:.4g}"


def observed_title(missing_rate: float) -> str:
    return f"{percent(1 - missing_rate)}% observed"


def missing_title(rate: float) -> str:
    return f"{100 * rate:.10g}% missing"


def regime_title(mask: str, rate: float) -> str:
    return f"{mask} mask, missing rate {rate:g}" if mask else "structure only"


def method_title(name: str) -> str:
    return METHODS[name].title if name in METHODS else name
