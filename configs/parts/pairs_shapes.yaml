extends: zhang.yaml
methods:
  SPM, M=200: {encoder: pyramid}
  Pairs Frequency + SPM, M=200: {encoder: pairs}
  Pairs Frequency + SPM, M=400: {encoder: pairs, codebook: {size: 400}}
  Pairs Frequency + SPM, M=600: {encoder: pairs, codebook: {size: 600}}
  Shapes Frequency + SPM, M=200: {encoder: shapes}
  Shapes Frequency + SPM, M=400: {encoder: shapes, codebook: {size: 400}}
  Shapes Frequency + SPM, M=600: {encoder: shapes, codebook: {size: 600}}
