description: every figure and table on a small synthetic graph
paper: true
datasets: [synthetic]
methods: [goodie]
masks: [uniform]
missing_rates: [0.9999]
seeds: 0-1

experiments:
  - methods: [mlp, gcn, gcn-nm, gcnmf, pagnn, deepwalk, node2vec, node2vec-feat, node2vec-gnn,
              gcn-lpa, correct-smooth, lp, fp, goodie]
    masks: [uniform, structural]
    missing_rates: [0, 0.5, 0.9, 0.99, 0.9999]
  - masks: [uniform, structural]
    missing_rates: [1]
  - masks: [uniform, structural]
    missing_rates: [0, 0.9999]
    vary:
      fusion: [random-half, sum, mean, concat]
      contrast: [none, supcon, strong-only, neutral, weak, strong]
  - settings: {contrast: scaled}
    vary: {lambda: [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 10]}
  - settings: {tempered_confidence: true}
  - seeds: 0
    vary: {contrast: [pseudocon, none]}
    tsne: true
  - masks: [uniform, structural]
    vary: {lambda: [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 10]}
  - task: link
    methods: [gcn, gcn-nm, fp, goodie, lp]
    masks: [uniform, structural]
  - methods: [pcfi, fisf, gcn-mask, lp-tuned, correct-smooth-fixed, goodie-as-described,
              lp-all-labels, quilt]
    masks: [uniform, structural]
    missing_rates: [0.5, 0.9999]
  - methods: [quilt]
    settings: {without: prior}
