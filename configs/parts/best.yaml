# One channel of the strongest recipes without pretrained weights. The ablation configs show what each ingredient adds.
features: {name: dense_sift, patch: 16, step: 4, scales: 5, max_side: 400}
projection: {name: pca, size: 62, whiten: 0.5, coordinates: 1.5}
codebook: {name: kmeans, size: 256}
encoder: {name: fisher, root: false}
classifier: {name: svm, kernel: linear, scaling: none, multiclass: one_vs_rest, c: 10}
