# With the thesis's own images in $SORF_DATA/galaxies: --set dataset=galaxies
title: The whole framework
extends: parts/framework.yaml
published: [9.5]
dataset: {name: galaxy_zoo}
splits: {name: cross_validation, folds: 10, repeats: 10}
