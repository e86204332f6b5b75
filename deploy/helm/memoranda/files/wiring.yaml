# What each workload calls and uses. Its addresses, secrets and NetworkPolicy all follow from this.
gateway:
  serves: http
  calls: [memory, erasure, feed, evals]
  uses: [otlp]
memory:
  serves: grpc
  calls: [memory, erasure]  # itself, for `memoranda reindex`
  uses: [internalSecret, operatorKey, postgres, qdrant, embedder, llm, otlp]
erasure:
  serves: grpc
  calls: [memory]
  uses: [internalSecret, ledger, otlp]
feed:
  serves: grpc
  calls: [memory]
  uses: [internalSecret, postgres, nats, webhooks, otlp]
evals:
  serves: grpc
  calls: [memory]
  uses: [internalSecret, otlp]
migrate:
  calls: []
  uses: [postgres, ledger]
compact:
  calls: [memory]
  uses: [internalSecret, postgres, ledger]
test:
  calls: [gateway]
  uses: [operatorKey]
