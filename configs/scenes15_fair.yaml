title: SPM against pairs and log-polar, on equal terms
extends: [parts/scenes15.yaml, parts/fair.yaml]
