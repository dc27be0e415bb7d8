title: The whole framework
extends: [parts/scenes15.yaml, parts/framework.yaml]
published: [9.3]
