title: Pairs and shapes frequency
extends: [parts/scenes15.yaml, parts/pairs_shapes.yaml]
published: [7.2]
