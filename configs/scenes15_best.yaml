title: The strongest recipe without pretrained weights
extends: [parts/scenes15.yaml, parts/best.yaml]
projection: {coordinates: 0.5}
methods:
  Fisher vectors of SIFT, mirrored:
    augment: {name: flips, mirror: true}
    channels:
      sift: {}
      sift180: {features: {span: half}}
