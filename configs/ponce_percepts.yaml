title: Objects discovered without labels
extends: parts/percepts.yaml
dataset: {name: ponce}
