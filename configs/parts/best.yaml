features: {name: dense_sift, patch: 16, step: 4, scales: 5, root: true, max_side: 400, enlarge: false}
projection: {name: pca, size: 62, coordinates: 1}
codebook: {name: kmeans, size: 256}
encoder: {name: fisher}
classifier: {name: svm, kernel: linear, scaling: none, multiclass: one_vs_rest, c: 10}
