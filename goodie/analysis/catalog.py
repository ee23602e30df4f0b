"""The figures and tables by name: the notebook that draws each, and its caption."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Output:
    kind: str  # "figures" or "tables", which is also its folder
    name: str
    notebook: str
    title: str
    caption: str

    @property
    def files(self) -> list[str]:
        suffixes = ("png", "pdf") if self.kind == "figures" else ("csv", "md", "tex")
        return [f"{self.kind}/{self.name}.{suffix}" for suffix in suffixes]


def _by_rate(mask: str, meaning: str) -> Output:
    caption = (
        f"Test accuracy when {meaning}. Bands are ± one standard deviation over seeds. "
        "Methods that see no features are level lines."
    )
    title = f"Accuracy by observed rate, {mask} mask"
    return Output("figures", f"accuracy_by_rate_{mask}", "accuracy_by_rate", title, caption)


# In the report's order.
OUTPUTS = (
    Output(
        "tables",
        "claims",
        "verdicts",
        "The paper's claims",
        "A claim is supported when its rule holds in every measured case, contradicted when it "
        "holds in fewer than half, and mixed otherwise. Differences are paired over seeds, with "
        "95% t intervals.",
    ),
    Output(
        "tables",
        "node_classification",
        "node_classification",
        "Node classification",
        "Test accuracy in percent: mean ± standard deviation over seeds.",
    ),
    Output(
        "tables",
        "link_prediction",
        "link_prediction",
        "Link prediction",
        "Test AUC and average precision. LP is a control that the paper lacks: GOODIE's label "
        "branch alone.",
    ),
    Output(
        "figures",
        "motivation",
        "structure",
        "Structure alone against GNNs for missing features",
        "Test accuracy of GCNMF and PaGNN against random-walk embeddings, which see no features.",
    ),
    Output(
        "figures",
        "lp_revisited",
        "structure",
        "Label propagation revisited",
        "Test accuracy of label propagation against the methods of the previous figure.",
    ),
    _by_rate("uniform", "single entries are missing"),
    _by_rate("structural", "whole nodes lack their features"),
    Output(
        "figures",
        "fusion",
        "ablations",
        "Ways to join the two branches",
        "Test accuracy under the uniform mask, ± one standard deviation over seeds.",
    ),
    Output(
        "figures",
        "attention",
        "ablations",
        "Attention on each branch",
        "GOODIE's attention weights, averaged over nodes and seeds.",
    ),
    Output(
        "figures",
        "pseudocon",
        "ablations",
        "The contrastive loss",
        "Test accuracy under the uniform mask, ± one standard deviation over seeds. Weak pairs "
        "join two pseudo-labelled nodes, and strong pairs involve a training node.",
    ),
    Output(
        "figures",
        "embeddings",
        "ablations",
        "Embeddings with and without PseudoCon",
        "t-SNE of Z for one seed, coloured by true class.",
    ),
    Output(
        "figures",
        "scaled_pseudocon",
        "ablations",
        "Exact against scaled PseudoCon",
        "Test accuracy and the time for an epoch, over the seeds that both forms have.",
    ),
    Output(
        "figures",
        "lambda_sensitivity",
        "ablations",
        "Sensitivity to λ",
        "Mean test accuracy at missing rate 0.9999. The paper's value is in brackets where it is "
        "legible, and the colour is the distance from the row's best.",
    ),
    Output(
        "tables",
        "accuracy_by_rate",
        "accuracy_by_rate",
        "Accuracy by rate, in numbers",
        "Test accuracy in percent: mean ± standard deviation over seeds. Variants have rows of "
        "their own.",
    ),
    Output(
        "tables",
        "verdicts",
        "verdicts",
        "A verdict on each published number",
        "Reproduced means within two standard errors of the difference, or within 1 point (0.02 "
        "for AUC and AP) if that is wider. With fewer than 10 seeds a verdict is provisional.",
    ),
    Output(
        "tables",
        "datasets",
        "setup",
        "Datasets",
        "Counts as trained on. An undirected edge counts once, and self-loops don't count.",
    ),
    Output("tables", "hyperparameters", "setup", "GOODIE's settings", "By dataset."),
    Output(
        "figures",
        "leaderboard",
        "leaderboard",
        "Difference from GOODIE",
        "Paired differences in test accuracy with 95% t intervals. A hollow marker is a tie.",
    ),
    Output(
        "tables",
        "leaderboard",
        "leaderboard",
        "Leaderboard",
        "A regime is ranked by mean accuracy, on the datasets and seeds that every ranked method "
        "has. A paired difference from GOODIE that is inside its 95% t interval is a tie.",
    ),
)


def names(kind: str) -> list[str]:
    return [output.name for output in OUTPUTS if output.kind == kind]


def by_notebook(outputs: tuple[Output, ...]) -> dict[str, list[Output]]:
    notebooks = dict.fromkeys(output.notebook for output in outputs)
    return {name: [output for output in outputs if output.notebook == name] for name in notebooks}
