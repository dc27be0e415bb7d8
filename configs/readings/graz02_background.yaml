title: Other readings of dense features, with bikes against background
extends: [../parts/graz02.yaml, ../parts/zhang.yaml]
seed: 1
splits: {repeats: 5}
methods:
  BOW: {encoder: bow}
  SPM: {encoder: pyramid}
  Log-polar: {encoder: {name: log_polar, grids: multi_scaled}}
variants:
  As shipped: {}
  Flat patches normalised: {features: {contrast: 0}}
  Smoothed: {features: {sigma: 1.6}}
  Half size: {features: {max_side: 320}}
  No scaling: {classifier: {scaling: none}}
