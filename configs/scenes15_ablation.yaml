extends: [parts/scenes15.yaml, parts/ablation.yaml]
splits: {test: 100, repeats: 2}
projection: {coordinates: 0.5}
methods:
  Gaussian mixture in place of k-means: {codebook: {name: gmm, size: 256}}
  No whitening: null
  Full whitening: null
  No normalisation of each word: null
