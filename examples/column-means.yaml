paper: true
datasets: [cora]
methods: [gcn, pagnn, lp, fp, goodie, {name: column-means, file: column_means.py}]
masks: [uniform]
missing_rates: [0, 0.5, 0.9, 0.99, 0.999, 0.9999, 1]
seeds: 0-2
figures: [accuracy_by_rate_uniform]
tables: [main]
