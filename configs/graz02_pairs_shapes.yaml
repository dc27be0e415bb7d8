title: Pairs and shapes frequency
extends: [parts/graz02.yaml, parts/pairs_shapes.yaml]
published: [7.3]
