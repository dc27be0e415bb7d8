# Lazebnik, Schmid and Ponce 2006. The paper gives no C; its kernel is on histograms that sum to 1.
features: {name: dense_sift, patch: 16, step: 8}
codebook: {name: kmeans, size: 200}
classifier: {name: svm, kernel: intersection, scaling: none, multiclass: one_vs_rest, c: 10}
methods:
  L=0: {encoder: {name: pyramid, levels: 0}}
  L=1: {encoder: {name: pyramid, levels: 1}}
  L=2: {encoder: {name: pyramid, levels: 2}}
  L=3: {encoder: {name: pyramid, levels: 3}}
variants:
  M=200: {}
