# Needs the `pretrained` extra. The network may have seen these images, or their like, in training.
title: A frozen pretrained network, for reference
extends: parts/caltech101.yaml
splits: {train: 30, test: 50, repeats: 3}
methods:
  DINOv2 small:
    features: {name: pretrained, model: facebook/dinov2-small, side: 168}
    encoder: vector
    classifier: {name: svm, kernel: linear, scaling: none, multiclass: one_vs_rest, c: 10}
