title: The whole framework
extends: [parts/caltech101.yaml, parts/framework.yaml]
published: [9.1]
