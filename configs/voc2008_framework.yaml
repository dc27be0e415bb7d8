title: The whole framework
extends: parts/framework.yaml
published: [9.6, 9.7, 9.8, 9.9, 9.10, 9.11, 9.12]
dataset: {name: voc2008, positive: [aeroplane, boat, bus, bird, bicycle, bottle, car]}
splits: {name: cross_validation, folds: 10, repeats: 10, per_class: 150}
