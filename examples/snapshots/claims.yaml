# A snapshot of the claim in ../claim.yaml, a larger claim that is restored from it, and a clone.
# The first two need the cluster's snapshot-controller. Each claim fills once a pod uses it.
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata: {name: hello-monday}
spec:
  volumeSnapshotClassName: keelson
  source: {persistentVolumeClaimName: hello}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: hello-restored}
spec:
  storageClassName: keelson
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 2Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: hello-monday}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: hello-clone}
spec:
  storageClassName: keelson
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  dataSource: {kind: PersistentVolumeClaim, name: hello}
