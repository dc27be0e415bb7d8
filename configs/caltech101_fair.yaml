title: SPM against pairs and log-polar, on equal terms
extends: [parts/caltech101.yaml, parts/fair.yaml]
