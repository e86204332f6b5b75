# With no values, this is a trial install. values-production.yaml shows what a real one sets.

fullnameOverride: ""
clusterDomain: cluster.local
# Where every port is bound. Use "::" in a cluster with IPv6 only.
bindAddress: 0.0.0.0

image:
  repository: memoranda
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:... It wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

auth:
  # Holds `operator-key` and `internal-secret`, and the passwords of any trial stores.
  # Empty: they are generated once, and kept. That does not work under `helm template`.
  existingSecret: ""

# The main database and the erasure ledger. Each Secret holds a postgresql:// URL under `key`.
postgres:
  existingSecret: ""
  key: url
ledger:
  existingSecret: ""
  key: url

qdrant:
  url: ""
  grpcPort: 6334
  # Holds the API key, if the server wants one.
  existingSecret: ""
  key: api-key

nats:
  # Holds the servers' URLs, with their credentials, separated by commas.
  existingSecret: ""
  key: url
  # Copies of the stream, when it is first created.
  streamReplicas: 1

# An OpenAI-compatible endpoint that embeds, in place of the model in the image.
embedder:
  url: ""
  model: ""
  existingSecret: ""
  key: api-key

# An OpenAI-compatible endpoint that extracts memories from conversations.
llm:
  url: ""
  model: ""
  existingSecret: ""
  key: api-key

webhooks:
  # Private networks that webhooks may reach, as CIDRs. Public addresses are always allowed.
  allowNetworks: []

tls:
  # On every gRPC hop: "off", "server" or "mutual".
  mode: "off"
  # Holds tls.crt, tls.key and ca.crt, as cert-manager writes them.
  existingSecret: ""

# What every Memoranda pod gets, unless its entry under `workloads` says otherwise.
# `env`, `volumes` and `volumeMounts` there are added to these.
defaults:
  replicas: 2
  # Longer than cluster DNS caches an answer, so that clients know a new pod before an old one goes.
  minReadySeconds: 30
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    cpuUtilization: 70
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  env: []
  volumes: []
  volumeMounts: []
  # On the Deployment, Job or CronJob.
  annotations: {}
  podAnnotations: {}
  podLabels: {}
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile: {type: RuntimeDefault}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Empty: replicas are spread over nodes and zones where there is room.
  topologySpreadConstraints: []

workloads:
  gateway:
    resources:
      requests: {cpu: 250m}
      limits: {memory: 1Gi}
  memory:
    resources:
      requests: {cpu: 500m, memory: 512Mi}
      limits: {memory: 2Gi}
  erasure: {}
  feed: {}
  evals: {}
  migrate: {}
  compact: {}
  test: {}

# A cron schedule for `memoranda compact`. Empty: it runs only when you create a Job from its CronJob.
compactSchedule: ""

serviceAccount:
  annotations: {}

# The gateway's Service.
service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Lists of NetworkPolicy peers.
  from:
    # Empty: anyone.
    gateway: []
    # Your own gRPC clients. Empty: none.
    grpc: []
    # Empty: any pod in the cluster.
    metrics: []
  # Lists of egress rules, each given only to the pods that use that server. Add `to` to narrow one.
  egress:
    dns:
      - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    postgres:
      - ports: [{port: 5432}]
    ledger:
      - ports: [{port: 5432}]
    nats:
      - ports: [{port: 4222}]
    # Empty: the port that is configured above, at any address.
    qdrant: []
    embedder: []
    llm: []
    otlp: []
    # Empty: public addresses, and webhooks.allowNetworks.
    webhooks: []
    # For every Memoranda pod.
    extra: []

telemetry:
  otlp:
    # Traces and metrics are sent here, for example http://collector.observability:4317.
    endpoint: ""
    protocol: grpc
  prometheus:
    # Serve /metrics on port 9464.
    enabled: true
  # These two need the Prometheus Operator.
  podMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
    errorRatio: 0.02
    searchSeconds: 0.5
    indexLagSeconds: 60
    relayLagSeconds: 60
    quarantineSize: 100

# One small StatefulSet for each store that is not configured above. They have no replicas and no backups.
trial:
  enabled: true
  storageClass: ""
  postgres:
    image: postgres:18
    storage: 5Gi
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 1Gi}
  qdrant:
    image: qdrant/qdrant:v1.19.0-unprivileged
    storage: 5Gi
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 1Gi}
  nats:
    image: nats:2.14-alpine
    storage: 1Gi
    resources:
      requests: {cpu: 50m, memory: 64Mi}
      limits: {memory: 256Mi}
