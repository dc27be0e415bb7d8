title: Objects discovered without labels
extends: parts/percepts.yaml
dataset: {name: eth80_scenes}
splits: {tuning: 0.3}
