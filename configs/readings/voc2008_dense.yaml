title: Other readings of dense features
extends: graz02_background.yaml
dataset: {name: voc2008, positive: [bus, bicycle]}
splits: {name: cross_validation, folds: 5, repeats: 1, per_class: 150}
variants: {Half size: null}
