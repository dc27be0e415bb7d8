title: Log-polar encodings
extends: [parts/scenes15.yaml, parts/logpolar.yaml]
published: [8.3]
