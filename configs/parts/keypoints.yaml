# Zhang 2013, chapter 5. Tables 5.4 and 5.5 repeat the chi2 rows.
features: {name: dog_sift}
codebook: {name: frequent_keypoints, keep: 50}
encoder: {name: patterns, keep: 50, radius: 50}
classifier: {name: svm, kernel: polynomial, exponent: 0.5, scaling: min_max, multiclass: one_vs_one}
baseline: chi2
methods:
  L2: {codebook: {distance: l2}}
  KL: {codebook: {distance: kl}}
  chi2: {codebook: {distance: chi2}}
variants:
  K=1: {encoder: {size: 1}}
  K=2: {encoder: {size: 2}}
  K=3: {encoder: {size: 3}}
