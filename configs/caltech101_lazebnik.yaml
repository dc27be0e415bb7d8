title: Spatial pyramid matching as in Lazebnik et al. 2006
extends: [parts/caltech101.yaml, parts/lazebnik.yaml]
published: [Lazebnik 2]
splits: {train: 30, test: 50}
