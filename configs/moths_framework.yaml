# With the thesis's own images in $SORF_DATA/moths: --set dataset=moths
title: The whole framework
extends: parts/framework.yaml
published: [9.4]
dataset: {name: eu_moths}
splits: {name: cross_validation, folds: 10, repeats: 10}
# These photographs are about 1,000 pixels wide. They are scaled to the size of VOC's images and, for the keypoints,
# to that of Caltech101's: the weave of the cloth behind the moths would otherwise give thousands.
features: {max_side: 500}
methods:
  PHoG (chi2 kernel): {features: {max_side: 500}}
variants:
  ROI Image: {regions: {keypoints: {name: dog_sift, max_side: 300}}}
