title: Other readings of the regions
extends: [../parts/caltech101.yaml, ../parts/framework.yaml]
summary: ""
seed: 1
splits: {repeats: 2, test: 30}
methods: {SPM + Pairs: null, SPM + Shapes: null, Multi-scaled Log-polar Shapes: null}
variants:
  Blanked, not cropped: {regions: {name: box, frame: image}}
  Looser threshold: {regions: {name: box, frequent: {keep: 20, quantile: 0.9}}}
  60% of each side: {regions: {name: box, areas: [0.0225, 0.09, 0.36]}}
  A box of 90%: {regions: {name: box, areas: [0.9]}}
