title: Spatial pyramid matching
extends: [parts/caltech101.yaml, parts/zhang.yaml]
published: [8.1]
encoder: {name: pyramid, levels: 2}
methods:
  Spatial Pyramid Matching (SPM): {}
