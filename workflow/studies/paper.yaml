description: the whole paper
paper: true
datasets: [cora, citeseer, pubmed, wikics, coauthor-cs, coauthor-physics, ogbn-arxiv]
methods: [goodie]
masks: [uniform, structural]
missing_rates: [0.9999]
seeds: 0-9

experiments:
  # Node classification at every rate
  - methods: [mlp, gcn, gcn-nm, gcnmf, pagnn, deepwalk, node2vec, node2vec-feat, node2vec-gnn,
              gcn-lpa, correct-smooth, lp, fp, goodie]
    missing_rates: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 0.999, 0.9999, 1]

  # Link prediction, with and without PseudoCon
  - task: link
    datasets: [cora, citeseer, pubmed, coauthor-cs]
    methods: [gcn, gcn-nm, fp, goodie, lp]
  - task: link
    datasets: [cora, citeseer]
    settings: {lambda: 1}

  # Ablations
  - datasets: [cora, citeseer]
    missing_rates: [0, 0.5, 0.9, 0.99, 0.9999]
    vary:
      fusion: [random-half, sum, mean, concat]
      contrast: [none, supcon, strong-only, neutral, weak, strong]
  - datasets: [pubmed]  # the case that the authors single out
    masks: [structural]
    vary: {fusion: [random-half, sum, mean, concat]}
  - datasets: [cora, citeseer, pubmed, wikics, coauthor-cs]
    masks: [uniform]
    settings: {contrast: scaled}  # validation picks its λ
    vary: {lambda: [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 10]}
  - datasets: [coauthor-physics]  # its default is the scaled loss
    masks: [uniform]
    seeds: 0-2
    settings: {contrast: exact}
  - datasets: [pubmed, wikics, coauthor-cs, coauthor-physics]
    masks: [uniform]
    settings: {contrast: none}
  - datasets: [cora, citeseer]
    masks: [uniform]
    seeds: 0
    vary: {contrast: [pseudocon, none]}
    tsne: true
  - vary: {lambda: [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 10]}

  # Where the authors' manuscript differs from their code
  - datasets: [cora, citeseer]
    settings: {tempered_confidence: true}
  - datasets: [cora, citeseer]
    masks: [uniform]
    settings: {contrast: repulsion}
    vary: {lambda: [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 10]}

tables: [datasets, hyperparameters, goodie_by_rate, node_classification, accuracy_by_rate,
         link_prediction, manuscript, verdicts, claims]
figures: [motivation, lp_revisited, accuracy_by_rate_uniform, accuracy_by_rate_structural,
          lead_by_rate, fusion, fusion_differences, attention, pseudocon, pseudocon_differences,
          embeddings, scaled_pseudocon, scaled_by_lambda, lambda_sensitivity]
