apiVersion: v2
name: other
description: Stands for a chart that holds the argoproj.io CRDs as templates, spared only by an annotation
version: 1.0.0
