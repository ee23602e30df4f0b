description: an own method on an own dataset (a synthetic club), beside GOODIE
datasets:
  - name: synthetic-club
    nodes: members.csv
    edges: friendships.csv
    label: team
    ignore: [name]
    settings: {max_epochs: 200, patience: 50}
methods:
  - goodie
  - lp
  - fp
  - name: smoothed
    file: smoothed.py
    settings: {trust: 0.1}
masks: [uniform]
missing_rates: [0, 0.9, 0.9999]
seeds: 0-2
tables: [node_classification, accuracy_by_rate, leaderboard]
figures: [accuracy_by_rate_uniform, leaderboard]
