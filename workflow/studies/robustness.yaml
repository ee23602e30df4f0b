title: Which method for which missing values?
description: nine methods under seven masks, on nine graphs
datasets: [cora, citeseer, amazon-photo, actor, chameleon, minesweeper, tolokers, air, electric]
methods: [quilt, goodie, fisf, resgnn, fp, lp, gcn-mask, trees, sage]
masks: [uniform, structural, by-value, by-class, informative, regional, shifted]
missing_rates: [0.5, 0.9]
seeds: 0-4

# Up to 16 candidates for each method and dataset, read on seed 0's validation at both rates.
search: {candidates: 16, masks: [uniform]}
reference: quilt

tables: [ranks, by_mask, main, searches, datasets]
figures: [critical_difference, by_mask]
