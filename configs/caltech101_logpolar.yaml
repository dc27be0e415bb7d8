title: Log-polar encodings
extends: [parts/caltech101.yaml, parts/logpolar.yaml]
published: [8.1]
