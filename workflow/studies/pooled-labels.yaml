title: What does a number of labels buy?
description: one set of labels, which each method uses as it likes
datasets: [cora, citeseer, pubmed, amazon-photo]
methods: [quilt, lp, goodie, fisf, resgnn]
masks: [uniform]
missing_rates: [0.5, 0.9999]
seeds: 0-4
pool_labels: true
reference: quilt

experiments:
  - labels_per_class: [5, 20]
    validation_size: none
  - validation_size: all  # with the training labels, 1,500

tables: [pooled_labels]
figures: [pooled_labels]
