extends: zhang.yaml
methods:
  Spatial Pyramid Matching (SPM):
    encoder: {name: pyramid, levels: 2}
  Single Log-Polar Shapes:
    encoder: {name: log_polar, grids: single, normalize: image}
  Multiple Log-Polar Shapes:
    encoder: {name: log_polar, grids: multiple, normalize: image}
  Multi-Scaled Log-Polar Shapes:
    encoder: {name: log_polar, grids: multi_scaled, normalize: image}
  Single Log-Polar Histogram:
    encoder: {name: log_polar, grids: single, normalize: cell}
  Multiple Log-Polar Histogram:
    encoder: {name: log_polar, grids: multiple, normalize: cell}
  Multi-Scaled Log-Polar Histogram:
    encoder: {name: log_polar, grids: multi_scaled, normalize: cell}
