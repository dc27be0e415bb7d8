title: Spatial pyramid matching
extends: [parts/caltech101.yaml, parts/zhang.yaml]
published: [8.1]
methods:
  Spatial Pyramid Matching (SPM):
    encoder: {name: pyramid, levels: 2}
