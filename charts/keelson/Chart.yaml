apiVersion: v2
name: keelson
description: Replicated block storage for Kubernetes
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.30.0-0"
keywords: [storage, csi, replication]
