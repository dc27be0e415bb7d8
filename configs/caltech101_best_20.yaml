title: The strongest recipe under the thesis's protocol
extends: caltech101_best.yaml
splits: {train: 20, test: null, repeats: 2}
