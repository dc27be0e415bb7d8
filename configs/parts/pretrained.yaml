# The channels that --pretrained adds.
DINOv2 token:
  features: &network {name: pretrained, model: facebook/dinov2-small, max_side: 448, with_mean: true, precision: fastest}
  projection: null
  codebook: null
  encoder: {name: vector, half: first}
  weight: 2
DINOv2 patches:
  features: *network
  projection: null
  codebook: null
  encoder: {name: vector, half: second}
