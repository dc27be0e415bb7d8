title: The strongest recipe without pretrained weights
extends: [parts/caltech101.yaml, parts/best.yaml]
splits: {train: 30, test: 50}
projection: {whiten: 0}
classifier: ridge
methods:
  Fisher vectors of SIFT and colour:
    channels:
      SIFT over 180 degrees: {features: {span: half}}
      large SIFT over 180 degrees: {features: {span: half, patch: 32, scales: 3, root: true}}
      SIFT of the figure:
        features: &turned {name: turned_sift, grey: true, step: 3, max_side: 300, enlarge: true, figure: true}
        projection: &placed {whiten: 0.5, coordinates: 0, keep: 2}
      mirrored SIFT of the figure: {features: {<<: *turned, turn: mirror}, projection: *placed}
      SIFT at any rotation: {features: {<<: *turned, turn: own, figure: false}, projection: *placed}
      colour pixels:
        features: {name: turned_pixels, cells: 5, step: 2, max_side: 160, enlarge: true}
        projection: {<<: *placed, size: 30}
