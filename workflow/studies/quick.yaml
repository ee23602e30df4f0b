description: the paper's headline comparison on Cora and CiteSeer
paper: true
datasets: [cora, citeseer]

experiments:
  - methods: [pagnn, gcn-lpa, correct-smooth, lp, fp, goodie, gcn]
    masks: [uniform]
    missing_rates: [0.9999]
    seeds: 0-9
  - methods: [fp, goodie, gcn]
    masks: [uniform, structural]
    missing_rates: [0, 0.9, 0.99, 0.9999]
    seeds: 0-2

tables: [node_classification, accuracy_by_rate, verdicts, claims]
figures: [accuracy_by_rate_uniform, accuracy_by_rate_structural]
