# With the thesis's own images in $SORF_DATA/moths: --set dataset=moths
title: The whole framework
extends: parts/framework.yaml
published: [9.4]
dataset: {name: eu_moths}
splits: {name: cross_validation, folds: 10, repeats: 10}
