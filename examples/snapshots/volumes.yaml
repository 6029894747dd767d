# A snapshot of the volume demo, a larger volume that is restored from it, and a clone.
apiVersion: keelson.io/v1alpha1
kind: Snapshot
metadata: {name: demo-monday}
spec: {volume: demo}
---
apiVersion: keelson.io/v1alpha1
kind: Volume
metadata: {name: demo-restored}
spec:
  size: 2Gi
  source: {snapshot: demo-monday}
  attachTo: node-2
---
apiVersion: keelson.io/v1alpha1
kind: Volume
metadata: {name: demo-clone}
spec:
  size: 1Gi
  source: {volume: demo}
  attachTo: node-3
