title: Frequent keypoints and their patterns
extends: [parts/scenes15.yaml, parts/keypoints.yaml]
published: [5.2, 5.5]
