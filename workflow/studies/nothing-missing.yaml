title: Quilt against a tuned deep network
description: quilt and ResGNN on two heterophilous graphs, with all their features
datasets: [chameleon, minesweeper]
methods: [quilt, {name: resgnn, settings: {fill: zero}}]  # there is nothing to fill
masks: [uniform]
missing_rates: [0]
seeds: 0-9
search: {candidates: 16}
reference: quilt

tables: [main, searches]
figures: []
