"""The table that `goodie predict` writes."""

from pathlib import Path

import numpy as np
import pandas as pd

from goodie.data.graph import UNLABELLED
from goodie.files import atomic, spreadsheet_text
from goodie.tables.graph import NamedGraph


def write_predictions(path: Path, own: NamedGraph, probabilities: np.ndarray) -> list[str]:
    """A row for each node, in the input's order. Returns notes for the user."""
    given = own.graph.labels != UNLABELLED
    chosen = np.where(given, own.graph.labels, probabilities.argmax(axis=1))
    table = pd.DataFrame(
        {
            "id": own.ids,
            "prediction": np.array(own.classes, dtype=object)[chosen],
            "probability": np.where(given, 1, probabilities.max(axis=1)).astype(float).round(4),
            "given": given,
        }
    )
    suffixes = [suffix.lower() for suffix in path.suffixes]
    with atomic(path) as draft:
        if {".parquet", ".pq"} & set(suffixes[-1:]):
            table.to_parquet(draft, index=False)
            return []
        texts = table[["id", "prediction"]]
        table[texts.columns] = texts.map(spreadsheet_text)
        table.to_csv(draft, sep="\t" if ".tsv" in suffixes else ",", index=False)
    if any(spreadsheet_text(text) != text for text in (*own.ids, *own.classes)):
        return [
            "Note: text that a spreadsheet would run as a formula got a leading apostrophe. "
            "A .parquet output keeps it as it is."
        ]
    return []
