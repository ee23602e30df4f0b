title: Which method for which gaps?
description: eight methods under seven kinds of gaps, on nine graphs
datasets: [cora, citeseer, amazon-photo, actor, chameleon, minesweeper, tolokers, air, electric]
methods: [quilt, goodie, fisf, fp, lp, gcn-mask, trees, sage]
masks: [uniform, structural, by-value, by-class, informative, regional, shifted]
missing_rates: [0.5, 0.9]
seeds: 0-4

# Six candidates for each method and dataset, read on seed 0's validation at both rates.
search: {candidates: 6, masks: [uniform]}
reference: quilt

tables: [ranks, by_mask, node_classification, leaderboard, searches, datasets]
figures: [critical_difference, by_mask, leaderboard]
