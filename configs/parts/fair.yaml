# The check that the thesis lacks: one vocabulary for all rows, and a classifier that suits histograms.
extends: zhang.yaml
codebook: {size: 400}
classifier: {kernel: intersection, scaling: none, multiclass: one_vs_rest, c: [1, 3, 10, 30]}
methods:
  SPM: {encoder: pyramid}
  SPM + Pairs: {encoder: pairs}
  Single log-polar: {encoder: {name: log_polar, grids: single}}
  Multi-scaled log-polar: {encoder: {name: log_polar, grids: multi_scaled}}
