description: the part of paper and beyond whose records are committed
datasets: [cora, citeseer]
methods: [goodie]
masks: [uniform]
missing_rates: [0.9999]
seeds: 0-2

experiments:
  # The headline table
  - datasets: [cora, citeseer, pubmed, coauthor-cs, coauthor-physics]
    methods: [pagnn, gcn-lpa, correct-smooth, lp, fp]
    seeds: 0-9
  - datasets: [cora, citeseer, coauthor-physics]
    seeds: 0-9
  - methods: [gcn]
    seeds: 0-9

  # OGBN-Arxiv's edges, labels and official split, without its features
  - datasets:
      - name: arxiv-structure
        nodes: arxiv-structure/nodes.csv.gz
        edges: arxiv-structure/edges.csv.gz
        label: label
        split: split
        settings: {alpha: 0.8}
    methods: [lp]
    seeds: 0

  # Link prediction
  - task: link
    datasets: [cora, citeseer]
    methods: [gcn, gcn-nm, fp, goodie, lp]
    masks: [uniform, structural]
    seeds: 0-9

  # Accuracy by rate
  - methods: [gcn, fp, goodie]
    masks: [uniform, structural]
    missing_rates: [0, 0.5, 0.9, 0.99, 0.9999]

  # Ablations
  - seeds: 0
    vary: {contrast: [pseudocon, none]}
    tsne: true

  # Beyond the paper
  - datasets: [cora, citeseer, pubmed, coauthor-cs]
    methods: [lp-tuned, lp-all-labels]
    seeds: 0-9
  - datasets: [cora]
    methods: [pcfi, fisf]
    masks: [structural]
    missing_rates: [0.995]
    seeds: 0-9

  # The search for Amazon Photo's settings, read on validation
  - datasets: [amazon-photo]
    missing_rates: [0.5, 0.9999]
    seeds: 0
    vary: {alpha: [0.8, 0.9, 0.99, 0.999], lambda: [1e-5, 0.1]}
  - datasets: [amazon-photo]
    missing_rates: [0.5, 0.9999]
    seeds: 0
    settings: {contrast: exact}
    vary: {lambda: [0.01, 1]}
