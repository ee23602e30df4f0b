description: newer rivals, fair controls and our own quilt
datasets: [cora, citeseer, pubmed, wikics, coauthor-cs, coauthor-physics, ogbn-arxiv, amazon-photo]
methods: [goodie, fp, lp, gcn, pcfi, fisf, gcn-mask, lp-tuned, correct-smooth-fixed,
          goodie-as-described, lp-all-labels, logistic, quilt,
          {name: gcn-mask-slow, method: gcn-mask, settings: {learning_rate: 0.0001}}]
masks: [uniform, structural]
missing_rates: [0, 0.5, 0.9, 0.995, 0.9999]
seeds: 0-9

tables: [leaderboard, quilt, datasets, hyperparameters]
figures: [leaderboard, quilt_weights, accuracy_by_time]
