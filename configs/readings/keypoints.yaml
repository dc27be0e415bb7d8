title: Other readings of frequent keypoints (L2)
extends: caltech101_keypoints
published: []
baseline: null
seed: 1
splits: {repeats: 2, test: 10}
codebook: {distance: l2}
variants: {K=2: null, K=3: null}
methods:
  L2: null
  KL: null
  chi2: null
  As shipped: {}
  Tighter threshold: {codebook: {quantile: 0.5}}
  No threshold: {codebook: {quantile: 1}}
  More keypoints: {features: {contrast: 0.01}}
  Linear kernel: {classifier: {kernel: linear}}
  No scaling: {classifier: {scaling: none}}
