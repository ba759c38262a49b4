# Schedulers that share a PostgreSQL store, so that each due run happens once.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dbsync
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: dbsync}
  template:
    metadata:
      labels: {app.kubernetes.io/name: dbsync}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 600
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: dbsync
          image: dbsync:0.3.0
          args: [serve, --listen, "0.0.0.0:8081", --contracts, /etc/dbsync/contracts]
          envFrom:
            - secretRef: {name: dbsync}
          ports:
            - {name: http, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /status, port: http}
          livenessProbe:
            httpGet: {path: /status, port: http}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: contracts, mountPath: /etc/dbsync/contracts, readOnly: true}
            - {name: spill, mountPath: /tmp}
      volumes:
        - {name: contracts, configMap: {name: dbsync-contracts}}
        - {name: spill, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: dbsync
spec:
  selector: {app.kubernetes.io/name: dbsync}
  ports:
    - {name: http, port: 8081, targetPort: http}
