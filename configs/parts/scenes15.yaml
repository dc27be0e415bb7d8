dataset: {name: scenes15}
splits: {name: holdout, train: 100, repeats: 10}
