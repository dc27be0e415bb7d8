title: The strongest recipe without pretrained weights
extends: [parts/scenes15.yaml, parts/best.yaml]
features: {root: true}
projection: {coordinates: 0.5}
classifier: ridge
methods:
  Fisher vectors of RootSIFT, mirrored:
    augment: {name: flips, mirror: true}
    channels:
      SIFT: {}
      SIFT over 180 degrees: {features: {span: half}}
      small SIFT over 180 degrees: {features: {span: half, patch: 8, scales: 3}}
      mirrored SIFT:
        features: &turned {name: turned_sift, grey: true, step: 3, max_side: 300, turn: mirror}
        projection: &placed {coordinates: 0, keep: 2}
      SIFT at any rotation: {features: {<<: *turned, turn: own}, projection: *placed}
