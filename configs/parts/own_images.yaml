# What `sorf run FOLDER` compares. `sorf train` takes the last method.
title: The standard methods
extends: zhang.yaml
chance: true
baseline: SPM
features: {max_side: 320, enlarge: true}
classifier: {balanced: true}
methods:
  BOW: {encoder: bow}
  SPM: {encoder: pyramid}
  Log-polar: {encoder: {name: log_polar, grids: multi_scaled}}
  Fisher vectors of SIFT and colour:  # the ridge chooses among these channels, and with them among invariances
    features: {name: turned_sift, max_side: 256, magnify: 2, enlarge: true}
    projection: {name: pca, size: 62, whiten: 0.5, keep: 2}
    codebook: {name: kmeans, size: 256, iterations: 12}
    encoder: {name: fisher, counts: 0.1}
    classifier: ridge
    channels:
      upright colour SIFT: {features: {cells: 3}}
      SIFT at any rotation: {features: {grey: true, turn: own, step: 3}}
      mirrored colour SIFT of the figure: {features: {cells: 3, turn: mirror, figure: true}}
      radial colour SIFT of the figure: {features: {cells: 3, turn: radial, figure: true}}
      SIFT of channel: {features: {grey: true, band: each}, codebook: {size: 64}}  # for stacks only
      pixels at any rotation:
        features: {name: turned_pixels, max_side: 256, magnify: 2, enlarge: true, cells: 5, turn: own}
        projection: {size: 30}
        codebook: {size: 128}
      radial pixels of the figure:
        features: {name: turned_pixels, max_side: 160, magnify: 1.25, enlarge: true, cells: 5, step: 2, turn: radial, figure: true}
        projection: {size: 30}
        codebook: {size: 128}
