title: Spatial pyramid matching as in Lazebnik et al. 2006
extends: [parts/scenes15.yaml, parts/lazebnik.yaml]
published: [Lazebnik 1]
variants:
  M=400: {codebook: {size: 400}}
