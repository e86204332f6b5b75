# A starting point: copy it, and create the Secrets that it names. docs/kubernetes.md shows how.

image:
  repository: registry.example.com/memoranda

trial:
  enabled: false

auth:
  existingSecret: memoranda-auth
postgres:
  existingSecret: memoranda-postgres
ledger:
  existingSecret: memoranda-ledger
qdrant:
  url: http://qdrant.qdrant.svc:6333
  existingSecret: memoranda-qdrant
nats:
  existingSecret: memoranda-nats
  streamReplicas: 3

tls:
  mode: mutual
  existingSecret: memoranda-grpc-tls

workloads:
  gateway:
    autoscaling: {enabled: true, minReplicas: 3}
  memory:
    autoscaling: {enabled: true, minReplicas: 3}
    resources:
      requests: {cpu: 1, memory: 1Gi}

ingress:
  enabled: true
  host: memoranda.example.com
  tlsSecret: memoranda-ingress-tls

telemetry:
  podMonitor: {enabled: true}
  alerts: {enabled: true}
