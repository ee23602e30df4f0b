description: the results that come with this repository
paper: true
datasets: [cora, citeseer]
methods: [goodie]
masks: [uniform]
missing_rates: [0.9999]
seeds: 0-2
also_show: [paper]  # whatever workflow/long-run has finished
appendix: [robustness, label-budget, headline, pooled-labels, nothing-missing, links]

experiments:
  # The headline table
  - datasets: [cora, citeseer, pubmed, coauthor-cs, coauthor-physics]
    methods: [pagnn, gcn-lpa, correct-smooth, lp, fp, goodie]
    seeds: 0-9
  - methods: [gcn]
    seeds: 0-9

  # The two graphs whose features we lack, under the paper's settings for them
  - datasets:
      - name: wikics-structure
        nodes: wikics-structure/nodes.csv.gz
        edges: wikics-structure/edges.csv.gz
        label: label
        settings: {alpha: 0.9, tau: 0.01, lambda: 10, contrast: exact}
    methods: [mlp, gcn, gcn-nm, gcnmf, pagnn, node2vec-gnn, gcn-lpa, correct-smooth, lp, fp, goodie]
    missing_rates: [1]
    seeds: 0-9
  - datasets:
      - name: arxiv-structure
        nodes: arxiv-structure/nodes.csv.gz
        edges: arxiv-structure/edges.csv.gz
        label: label
        split: split
        settings: {alpha: 0.8, tau: 0.01, lambda: 0.001, contrast: scaled}
    methods: [correct-smooth, lp, goodie]
    missing_rates: [1]
  - datasets: [arxiv-structure]
    methods: [quilt]
    seeds: 0

  # Link prediction
  - task: link
    methods: [gcn, gcn-nm, fp, goodie, lp]
    masks: [uniform, structural]
    seeds: 0-9

  # Accuracy by rate
  - methods: [mlp, gcn, gcn-nm, gcnmf, pagnn, deepwalk, node2vec, node2vec-feat, node2vec-gnn,
              gcn-lpa, correct-smooth, lp, fp, goodie]
    masks: [uniform, structural]
    missing_rates: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 0.999, 0.9999, 1]

  # Ablations
  - missing_rates: [0, 0.9, 0.9999]
    vary:
      fusion: [sum, mean, concat]
      contrast: [none, supcon, weak, strong]
  - missing_rates: [0, 0.5, 0.9, 0.99, 0.9999]  # a random fusion by soft weights
    seeds: 0-9
    settings: {fusion: random}
  - seeds: 0-9
    settings: {contrast: scaled}
    vary: {lambda: [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 10]}
  - seeds: 0
    vary: {contrast: [pseudocon, none]}
    tsne: true
  - masks: [uniform, structural]
    vary: {lambda: [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 10]}
  - datasets: [citeseer]
    masks: [uniform, structural]
    seeds: 0-9
    vary: {lambda: [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 10]}

  # Beyond the paper
  - datasets: [cora, citeseer, amazon-photo]
    methods: [goodie, fp, lp, gcn, pcfi, fisf, gcn-mask, lp-tuned, correct-smooth-fixed,
              goodie-as-described, lp-all-labels, logistic, quilt,
              {name: gcn-mask-slow, method: gcn-mask, settings: {learning_rate: 0.0001}}]
    masks: [uniform, structural]
    missing_rates: [0, 0.5, 0.9, 0.995, 0.9999]
  - datasets: [cora, citeseer, pubmed, coauthor-cs]
    methods: [lp-tuned, lp-all-labels]
    seeds: 0-9
  - datasets: [coauthor-physics]
    methods: [lp-all-labels]
    seeds: 0-9
  - datasets: [cora]
    methods: [pcfi, fisf]
    masks: [structural]
    missing_rates: [0.995]
    seeds: 0-9

  # Quilt, which is ours: its curves, the headline cells, and its controls
  - methods: [quilt]
    masks: [uniform, structural]
    missing_rates: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 0.999, 0.9999, 1]
    seeds: 0-9
  - datasets: [pubmed, coauthor-cs, coauthor-physics]
    methods: [quilt]
    masks: [uniform, structural]
    missing_rates: [0, 0.5, 0.9, 0.99, 0.999, 0.9999, 1]
  - datasets: [pubmed]
    methods: [quilt]
    missing_rates: [0.1]
  - datasets: [cora, citeseer, pubmed, coauthor-cs, coauthor-physics]
    methods: [quilt, fp-prior]
    seeds: 0-9
    vary: {validation_labels: [0, 5000]}
  - methods: [goodie-prior]
    seeds: 0-9
  - datasets: [cora, citeseer, amazon-photo]
    methods: [quilt]
    missing_rates: [0, 0.9, 0.9999]
    vary:
      without: [base_rates, far_labels, structure, own, smooth, linear, forest, boosting, prior,
                neighbours, evidence, communities_echo, smooth_echo]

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

  # PCFI's search on Amazon Photo, where its default β fails
  - datasets: [amazon-photo]
    methods: [pcfi]
    missing_rates: [0.5, 0.9]
    settings: {backbone: symmetric-3}
    seeds: 0
    vary: {beta: [1, 0.01]}

  # Experiments on the causes that docs/findings.md gives
  - seeds: 0-9
    vary: {label_step: [restore], aggregation: [symmetric], output_activation: [true]}
  - methods: [goodie-as-described]
    seeds: 0-9
    vary: {output_slope: [0.3, 0]}
  - datasets: [pubmed]
    seeds: 0-9
    settings: {contrast: none}
  - datasets: [coauthor-cs]
    masks: [structural]
    settings: {contrast: none}
    vary: {patience: [200, 1000]}
  - methods: [mlp, logistic]
    missing_rates: [0]
    seeds: 0-9
    vary: {eval_dropout: [true, false]}
  - datasets: [cora]
    methods: [correct-smooth-fixed]
    missing_rates: [0.9]
    vary: {max_epochs: [1, 3, 10]}
  - methods: [gcn-mask]
    missing_rates: [0]
    vary: {learning_rate: [0.0005, 0.0001]}
  - task: link
    methods: [gcn, gcn-nm, fp]
    missing_rates: [1]
    seeds: 0-9
  - task: link
    datasets: [cora, citeseer, pubmed, coauthor-cs]
    methods: [gcn-symmetric]
    masks: [structural]
  - task: link
    datasets: [cora]
    methods: [fp]
    missing_rates: [0.9998]
    seeds: 0-9
    settings: {max_epochs: 1000}
  - task: link
    datasets: [cora]
    methods: [fp]
    seeds: 0-9
    settings: {max_epochs: 5000, patience: 1000}
  - task: link
    datasets: [cora, citeseer, pubmed]
    methods: [gcn, gcn-nm]
    masks: [uniform, structural]
    seeds: 0-9
    vary: {self_loops: [true, false]}
  - task: link
    datasets: [coauthor-cs]
    methods: [gcn]
    masks: [uniform, structural]
    settings: {self_loops: false}
  - task: link
    datasets: [coauthor-cs]
    methods: [gcn]
    settings: {patience: 1000}
  - task: link
    datasets: [citeseer]
    masks: [structural]
    seeds: 0-9
    settings: {self_loops: false}
  - task: link
    datasets: [pubmed]
    methods: [fp, goodie]
    vary: {self_loops: [true, false]}
  - task: link
    datasets: [pubmed, coauthor-cs]
    methods: [fp]
    vary: {max_epochs: [200, 500]}
