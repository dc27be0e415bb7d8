# The stages that `sorf show` draws. Change them with --set, such as --set methods.Words.codebook.size=40.
features: &keypoints {name: dog_sift, max_side: 400, enlarge: true}
codebook: &frequent {name: frequent_keypoints, keep: 5, quantile: 0.5}
encoder: {name: patterns, size: 2, keep: 10}
classifier: svm
methods:
  Words:
    features: {name: dense_sift, max_side: 300, enlarge: true, step: 6}
    codebook: {name: kmeans, size: 20}
    encoder: bow
  Keypoints: {codebook: {keep: 20, quantile: 0.9}}  # as loose as in chapter 5
  A: {regions: {name: blocks, evidence: singles, keypoints: *keypoints, frequent: *frequent}}
  B: {regions: {name: box, evidence: singles, keypoints: *keypoints, frequent: *frequent}}
  C: {regions: {name: blocks, evidence: pairs, keypoints: *keypoints, frequent: *frequent, pairs: 50}}
  D: {regions: {name: box, evidence: pairs, keypoints: *keypoints, frequent: *frequent, pairs: 50}}
