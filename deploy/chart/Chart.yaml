apiVersion: v2
name: remit
description: Phone-style permissions for Kubernetes
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
