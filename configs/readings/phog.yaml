title: Other readings of PHoG
extends: voc2008_roi
published: []
seed: 1
methods:
  No ROI: null
  Algorithm A: null
  Algorithm B: null
  Algorithm C: null
  Algorithm D: null
  As shipped: {}
  180 degrees: {codebook: {span: half}}
  40 bins: {codebook: {size: 40}}
  Strong edges only: {features: {quantile: 0.95}}
  Quadratic kernel: {classifier: {kernel: polynomial, exponent: 2, scaling: min_max}}
