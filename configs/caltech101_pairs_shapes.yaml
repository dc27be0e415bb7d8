title: Pairs and shapes frequency
extends: [parts/caltech101.yaml, parts/pairs_shapes.yaml]
published: [7.1]
