# Takes a volume from its stores after its Volume was lost. kubectl keelson recover --dry-run lists the IDs.
apiVersion: keelson.io/v1alpha1
kind: Volume
metadata:
  name: demo
spec:
  size: 1Gi
  recover:
    volumeId: "3f9a0c5e7b1d24688a40c1de"
