"""Splits, masks and LP on the real graphs, against values from the authors' protocol."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from goodie.data.datasets import DATASETS
from goodie.data.generated import generate
from goodie.data.masks import MASKS
from goodie.fitting.trial import draw_mask
from goodie.spec.dataset import SplitRule
from goodie.tasks.link import split_edges
from goodie.tasks.node import split_nodes
from tests.helpers import runner, trial

EXPECTED = json.loads(Path(__file__).with_name("protocol.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED)
def test_counts_and_lp(name, data):
    expected, dataset = EXPECTED[name], DATASETS[name]
    trainer = runner(graph := dataset.load(data))
    records = [trainer.run(trial("lp", seed=seed, dataset=dataset))[0] for seed in range(10)]
    for count in ("nodes", "edges", "features", "classes"):
        assert records[0][count] == expected[count]
    for part in ("train", "val", "test"):
        assert records[0][f"{part}_size"] == expected[part]
    assert records[0]["settings"] == {"alpha": expected["lp_alpha"], "clip_scores": True}
    assert split_nodes(graph, dataset.split, 0).train.sum() == expected["sum_of_train_ids_seed_0"]
    accuracies = [round(record["test_accuracy"], 2) for record in records]
    assert accuracies == expected["lp_test_accuracy_seeds_0_to_9"]
    for mask, rate in (("uniform", 0.9999), ("structural", 0.99)):
        if counts := expected.get(f"observed_entries_{mask}_{rate}_seeds_0_to_2"):
            cells = (
                trainer.data(trial("gcn", mask, rate, seed=s, dataset=dataset)) for s in range(3)
            )
            assert [cell.problem.features.observed_entries for cell in cells] == counts


def test_a_mask_drawn_in_blocks_is_the_one_drawn_whole():
    graph = generate(nodes=3000, features=700)
    whole = torch.bernoulli(
        torch.full((3000, 700), 0.3), generator=torch.Generator().manual_seed(4)
    )
    assert torch.equal(draw_mask(MASKS["uniform"], graph, None, 0.7, 4), whole.bool())


def test_the_test_nodes_are_the_same_for_all_seeds():
    first, second = (split_nodes(generate(), SplitRule(250), seed) for seed in (0, 1))
    assert np.array_equal(first.test, second.test)
    assert not np.array_equal(first.train, second.train)
    assert sorted([*first.train, *first.val, *first.test]) == list(range(500))


def test_the_edge_split():
    graph = generate()
    present, absent = split_edges(graph, 0)
    parts = [set(zip(*part, strict=True)) for part in (present.train, present.val, present.test)]
    edges = set(zip(*graph.edges, strict=True))
    assert set.union(*parts) == edges
    assert [round(len(part) / len(edges), 2) for part in parts] == [0.85, 0.05, 0.1]
    assert (absent.val.shape, absent.test.shape) == (present.val.shape, present.test.shape)
    pairs = np.sort(np.hstack([absent.val, absent.test]), axis=0)
    assert not edges & set(zip(*pairs, strict=True))
    assert (pairs[0] != pairs[1]).all()
