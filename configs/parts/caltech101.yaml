dataset: {name: caltech101}
splits: {name: holdout, train: 20, repeats: 10}
