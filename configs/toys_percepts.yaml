title: Objects discovered without labels
extends: parts/percepts.yaml
dataset: {name: ethz_toys}
