title: Bikes against all other classes, as section 4.2 has it
extends: graz02_background.yaml
dataset: {negative: []}
variants: {Flat patches normalised: null, Smoothed: null, Half size: null, No scaling: null}
