# What `sorf run FOLDER` compares. `sorf train` takes the last method.
title: The standard methods
extends: zhang.yaml
chance: true
baseline: SPM
features: {max_side: 320, enlarge: true}
methods:
  BOW: {encoder: bow}
  SPM: {encoder: pyramid}
  Log-polar: {encoder: {name: log_polar, grids: multi_scaled}}
  Fisher vectors of SIFT and colour:
    augment: {name: flips, mirror: true, optional: true}
    features: {step: 4, scales: 5, root: true}
    projection: {name: pca, size: 62, whiten: 0.5, coordinates: 1.5}
    codebook: {size: 256}
    encoder: fisher
    classifier: {scaling: none, multiclass: one_vs_rest, c: 10}
    channels:
      sift: {}
      sift180: {features: {span: half}, projection: {coordinates: 0.5}}
      colour:
        features: {name: dense_colour, step: 4, scales: 3, max_side: 200, enlarge: true}
        projection: {size: 30, coordinates: 0.5}
        weight: 0.6
