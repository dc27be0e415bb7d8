title: Frequent keypoints and their patterns
extends: [parts/caltech101.yaml, parts/keypoints.yaml]
published: [5.3, 5.4]
splits: {train: 30}
