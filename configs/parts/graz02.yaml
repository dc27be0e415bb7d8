# Bikes against background. For section 4.2's "other classes": --set dataset.negative=[]
dataset: {name: graz02, positive: bike, negative: [none]}
splits: {name: holdout, train: 150, test: 150, repeats: 10}
