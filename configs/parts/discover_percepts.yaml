# The improved method, which `sorf discover` uses too.
features: {name: colour_texture}
codebook: {name: tree, branches: 14, depth: 4, reach: 1.5}
recognizer: {name: spatial}
