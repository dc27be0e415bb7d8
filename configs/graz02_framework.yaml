title: The whole framework
extends: [parts/graz02.yaml, parts/framework.yaml]
published: [9.2]
