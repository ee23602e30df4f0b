title: Quilt in the paper's headline condition
description: quilt and its strongest rivals on equal labels, with 99.99% of the values missing
datasets: [cora, citeseer, pubmed, coauthor-cs, coauthor-physics]
# GOODIE keeps the settings that its authors' own search found for each of these graphs.
methods: [quilt, {name: goodie, grid: {}}, fisf, lp]
masks: [uniform]
missing_rates: [0.9999]
seeds: 0-9
search: {candidates: 8}
reference: quilt

tables: [main, searches]
figures: []
