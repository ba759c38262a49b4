# One large run as four shards. Change completions and the number after the slash together.
apiVersion: batch/v1
kind: Job
metadata:
  name: dbsync-shop
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  podFailurePolicy:
    rules:
      # A bad contract gets no better by trying again.
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shard
          image: dbsync:0.3.0
          args: [run, --shard, "$(JOB_COMPLETION_INDEX)/4", /etc/dbsync/contracts/shop.yaml]
          envFrom:
            - secretRef: {name: dbsync}
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {memory: 512Mi}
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
