# The contracts of deployment.yaml and job.yaml. Their variables come from the Secret named dbsync.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dbsync-contracts
data:
  shop.yaml: |
    source: ${SOURCE_URL}
    dest: ${DEST_URL}
    schedule: {every: 5m}
