# Each variant makes one change to the default method. benchmarks/suite.py gives it its data.
title: What each ingredient of the default adds
extends: own_images.yaml
dataset: {name: folder}
splits: fixed
baseline: null
methods: {BOW: null, SPM: null, Log-polar: null}
variants:
  The default: {}
  Equal weights: {classifier: {adaptive: false}}
  Unbalanced decisions: {classifier: {balanced: false}}
  An SVM with equal weights: {classifier: {name: svm, scaling: none, multiclass: one_vs_rest, c: 10, balanced: true}}
  No upright colour SIFT: {channels: {upright colour SIFT: null}}
  No SIFT at any rotation: {channels: {SIFT at any rotation: null}}
  No mirrored colour SIFT: {channels: {mirrored colour SIFT of the figure: null}}
  No radial colour SIFT: {channels: {radial colour SIFT of the figure: null}}
  No pixels at any rotation: {channels: {pixels at any rotation: null}}
  No radial pixels: {channels: {radial pixels of the figure: null}}
  Whole images in place of the figure:
    channels:
      mirrored colour SIFT of the figure: &whole {features: {figure: false}}
      radial colour SIFT of the figure: *whole
      radial pixels of the figure: *whole
  Every patch upright:
    channels:
      SIFT at any rotation: &upright {features: {turn: none}}
      mirrored colour SIFT of the figure: *upright
      radial colour SIFT of the figure: null
      pixels at any rotation: *upright
      radial pixels of the figure: *upright
  No counts of the words: {encoder: {counts: 0}}
