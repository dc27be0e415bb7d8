# The front end and the classifier of Zhang 2013, chapters 7 to 9.
features: {name: dense_sift, patch: 16, step: 8}
codebook: {name: kmeans, size: 200}
classifier: {name: svm, kernel: linear, scaling: min_max, multiclass: one_vs_one}
