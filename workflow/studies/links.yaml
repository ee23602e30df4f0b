title: Links, beside controls that learn nothing
description: quilt, five controls and the paper's encoders on link prediction, with ranking metrics
task: link
datasets: [cora, citeseer, pubmed, coauthor-cs]
methods: [quilt, common-neighbours, adamic-adar, resource-allocation, degrees, smoothed-noise]
masks: [uniform, structural]
missing_rates: [0.5, 0.9999]
# Seeds 0-9 are the paper's, whose committed records have no ranks. Training those again on
# another processor would move its table.
seeds: 10-19
measure: mrr
reference: quilt

experiments:
  - {}
  - datasets: [cora, citeseer, pubmed]
    methods: [goodie, fp, gcn-symmetric]
    seeds: 10-14

tables: [links]
figures: [links]
