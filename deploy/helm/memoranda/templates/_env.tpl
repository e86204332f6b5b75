{{/* Takes (list $ WORKLOAD). A variable in the workload's own `env` replaces the chart's. */}}
{{- define "memoranda.env" -}}
{{- $byName := dict -}}
{{- $order := list -}}
{{- range concat (include "memoranda.chartEnv" . | fromYamlArray) (last .).env -}}
  {{- $_ := set $byName .name . -}}
  {{- $order = append (without $order .name) .name -}}
{{- end -}}
{{- $env := list -}}
{{- range $order }}{{ $env = append $env (get $byName .) }}{{ end -}}
{{- toYaml $env -}}
{{- end }}

{{- define "memoranda.chartEnv" -}}
{{- $root := first . -}}
{{- $workload := last . -}}
{{- $values := $root.Values -}}
{{- $ports := include "memoranda.ports" . | fromYaml -}}
{{- $host := ternary (printf "[%s]" $values.bindAddress) $values.bindAddress (contains ":" $values.bindAddress) -}}
{{- with $workload.serves }}
- {name: MEMORANDA_LISTEN, value: "{{ $host }}:{{ get $ports . }}"}
{{- if eq . "grpc" }}
- {name: MEMORANDA_PROBE_LISTEN, value: "{{ $host }}:{{ $ports.probes }}"}
{{- else }}
{{- /* Nodes and load balancers take a few seconds to learn that a pod is going. */}}
- {name: MEMORANDA_DRAIN_SECONDS, value: "5"}
{{- end }}
{{- if $values.telemetry.prometheus.enabled }}
- {name: OTEL_METRICS_EXPORTER, value: "prometheus{{ if $values.telemetry.otlp.endpoint }},otlp{{ end }}"}
- {name: OTEL_EXPORTER_PROMETHEUS_HOST, value: {{ $values.bindAddress | quote }}}
- {name: OTEL_EXPORTER_PROMETHEUS_PORT, value: "{{ $ports.metrics }}"}
{{- end }}
{{- end }}
{{- range $workload.calls }}
{{- $peer := include "memoranda.host" (list $root .) }}
{{- if eq . "gateway" }}
- {name: MEMORANDA_URL, value: "http://{{ $peer }}:{{ $values.service.port }}"}
{{- else }}
- {name: MEMORANDA_{{ upper . }}_ADDRESS, value: "dns:///{{ $peer }}:{{ $ports.grpc }}"}
{{- end }}
{{- end }}
{{- with include "memoranda.tlsFiles" . | fromYaml }}
- {name: MEMORANDA_TLS, value: {{ $values.tls.mode }}}
{{- range $variable, $file := . }}
- {name: {{ $variable }}, value: /etc/memoranda/tls/{{ $file }}}
{{- end }}
{{- end }}
{{- range $workload.uses }}
{{ include (printf "memoranda.env.%s" .) $root }}
{{- end }}
{{- end }}

{{/* Takes (list $ WORKLOAD). A pure client gets the private key only when it must prove who it is. */}}
{{- define "memoranda.tlsFiles" -}}
{{- $mode := (first .).Values.tls.mode -}}
{{- $workload := last . -}}
{{- if and (ne $mode "off") (has "memory" $workload.calls) }}
MEMORANDA_TLS_CA_FILE: ca.crt
{{- if or (eq $mode "mutual") (eq (get $workload "serves") "grpc") }}
MEMORANDA_TLS_CERT_FILE: tls.crt
MEMORANDA_TLS_KEY_FILE: tls.key
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list VARIABLE SECRET KEY). Gives nothing without a Secret. */}}
{{- define "memoranda.fromSecret" -}}
{{- if index . 1 -}}
- {name: {{ first . }}, valueFrom: {secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ last . | quote }}}}}
{{- end -}}
{{- end }}

{{/* Takes (list $ VARIABLE KEY). */}}
{{- define "memoranda.fromAuth" -}}
{{ include "memoranda.fromSecret" (list (index . 1) (include "memoranda.authSecret" (first .)) (last .)) }}
{{- end }}

{{- define "memoranda.env.internalSecret" -}}
{{ include "memoranda.fromAuth" (list . "MEMORANDA_INTERNAL_SECRET" "internal-secret") }}
{{- end }}

{{- define "memoranda.env.operatorKey" -}}
{{ include "memoranda.fromAuth" (list . "MEMORANDA_OPERATOR_KEY" "operator-key") }}
{{- end }}

{{- define "memoranda.env.postgres" -}}
{{ include "memoranda.databaseUrl" (list . "MEMORANDA_DATABASE_URL" .Values.postgres "main") }}
{{- end }}

{{- define "memoranda.env.ledger" -}}
{{ include "memoranda.databaseUrl" (list . "MEMORANDA_LEDGER_URL" .Values.ledger "ledger") }}
{{- end }}

{{- define "memoranda.databaseUrl" -}}
{{- $root := first . }}{{ $variable := index . 1 }}{{ $given := index . 2 }}{{ $trial := last . -}}
{{- if $given.existingSecret -}}
{{ include "memoranda.fromSecret" (list $variable $given.existingSecret $given.key) }}
{{- else -}}
{{- $password := printf "%s_PASSWORD" (upper $trial) -}}
{{ include "memoranda.fromAuth" (list $root $password (printf "%s-password" $trial)) }}
- name: {{ $variable }}
  value: postgresql://trial_{{ $trial }}:$({{ $password }})@{{ include "memoranda.host" (list $root "postgres") }}:5432/trial_{{ $trial }}
{{- end }}
{{- end }}

{{- define "memoranda.env.qdrant" -}}
{{- with .Values.qdrant -}}
{{- if .url -}}
- {name: MEMORANDA_QDRANT_URL, value: {{ .url | quote }}}
- {name: MEMORANDA_QDRANT_GRPC_PORT, value: "{{ .grpcPort }}"}
{{ include "memoranda.fromSecret" (list "MEMORANDA_QDRANT_API_KEY" .existingSecret .key) }}
{{- else -}}
- {name: MEMORANDA_QDRANT_URL, value: "http://{{ include "memoranda.host" (list $ "qdrant") }}"}
- {name: MEMORANDA_QDRANT_GRPC_PORT, value: "6334"}
{{ include "memoranda.fromAuth" (list $ "MEMORANDA_QDRANT_API_KEY" "qdrant-api-key") }}
{{- end }}
{{- end }}
{{- end }}

{{- define "memoranda.env.nats" -}}
{{- with .Values.nats -}}
{{- if .existingSecret -}}
{{ include "memoranda.fromSecret" (list "MEMORANDA_NATS_URL" .existingSecret .key) }}
- {name: MEMORANDA_NATS_REPLICAS, value: "{{ .streamReplicas }}"}
{{- else -}}
{{ include "memoranda.fromAuth" (list $ "NATS_TOKEN" "nats-token") }}
- {name: MEMORANDA_NATS_URL, value: "nats://$(NATS_TOKEN)@{{ include "memoranda.host" (list $ "nats") }}:4222"}
{{- end }}
{{- end }}
{{- end }}

{{- define "memoranda.env.embedder" -}}
{{- with .Values.embedder }}{{ if .url -}}
- {name: MEMORANDA_EMBEDDER_URL, value: {{ .url | quote }}}
- {name: MEMORANDA_EMBEDDER, value: {{ required "embedder.model is required with embedder.url" .model | quote }}}
{{ include "memoranda.fromSecret" (list "MEMORANDA_EMBEDDER_API_KEY" .existingSecret .key) }}
{{- else if .model }}
{{- fail "embedder.model needs embedder.url. To run another model in the pods, build the image with --build-arg EMBEDDER=NAME" }}
{{- end }}{{ end }}
{{- end }}

{{- define "memoranda.env.llm" -}}
{{- with .Values.llm }}{{ if .url -}}
- {name: MEMORANDA_LLM_URL, value: {{ .url | quote }}}
- {name: MEMORANDA_LLM_MODEL, value: {{ required "llm.model is required with llm.url" .model | quote }}}
{{ include "memoranda.fromSecret" (list "MEMORANDA_LLM_API_KEY" .existingSecret .key) }}
{{- end }}{{ end }}
{{- end }}

{{- define "memoranda.env.webhooks" -}}
{{- with .Values.webhooks.allowNetworks -}}
- {name: MEMORANDA_WEBHOOK_ALLOW_NETWORKS, value: {{ join "," . | quote }}}
{{- end }}
{{- end }}

{{- define "memoranda.env.otlp" -}}
{{- with .Values.telemetry.otlp }}{{ if .endpoint -}}
- {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ .endpoint | quote }}}
- {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: {{ .protocol | quote }}}
{{- /* Without an instance id, replicas would overwrite each other's metrics. */}}
- {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
- {name: OTEL_RESOURCE_ATTRIBUTES, value: "service.instance.id=$(POD_NAME),k8s.namespace.name={{ $.Release.Namespace }}"}
{{- end }}{{ end }}
{{- end }}
