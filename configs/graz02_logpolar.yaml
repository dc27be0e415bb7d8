title: Log-polar encodings
extends: [parts/graz02.yaml, parts/logpolar.yaml]
published: [8.2]
