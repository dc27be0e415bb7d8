title: Regions of interest in front of PHoG
published: [6.1, 6.2, 6.3]
dataset: {name: voc2008, positive: [aeroplane, boat, bicycle]}
splits: {name: holdout, train: 50, test: 50, repeats: 10}
features: {name: edges}
codebook: {name: orientations, size: 8}
encoder: {name: pyramid, levels: 3, weights: equal}
classifier: {name: svm, kernel: chi2, scaling: none}
methods:
  No ROI: {}
  Algorithm A: {regions: {name: blocks, evidence: singles, frequent: {keep: 5, quantile: 0.5}}}
  Algorithm B: {regions: {name: box, evidence: singles, frequent: {keep: 5, quantile: 0.5}}}
  Algorithm C: {regions: {name: blocks, evidence: pairs, frequent: {keep: 5, quantile: 0.5}, pairs: 50}}
  Algorithm D: {regions: {name: box, evidence: pairs, frequent: {keep: 5, quantile: 0.5}, pairs: 50}}
