title: How few labels are enough?
description: 1, 5 and 20 labels a class, with no more than that to validate
datasets: [cora, citeseer]
methods: [quilt, goodie, fisf, fp, lp, gcn, trees]
masks: [uniform]
missing_rates: [0.5, 0.9]
labels_per_class: [1, 5, 20]
validation_size: train
seeds: 0-9
reference: quilt

tables: [label_budget, datasets]
figures: [label_budget]
