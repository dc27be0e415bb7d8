title: What position adds to a bag of words
dataset: {name: digits}
splits: {name: holdout, train: 20, repeats: 5}
features: {name: dense_sift, patch: 16, step: 4}
codebook: {name: kmeans, size: 100}
classifier: {name: svm, kernel: intersection, scaling: none, multiclass: one_vs_rest, c: 10}
chance: true
methods:
  BOW: {encoder: bow}
  SPM: {encoder: {name: pyramid, levels: 2}}
  Log-polar: {encoder: {name: log_polar, grids: multiple}}
