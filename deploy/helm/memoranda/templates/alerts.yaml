{{- with .Values.telemetry.alerts }}
{{- if .enabled }}
{{- $metadata := include "memoranda.metadata" (list $ "metrics") | fromYaml }}
{{- /* The labels that the Prometheus Operator gives to the PodMonitor's targets. */}}
{{- $ours := printf "job=\"%s/%s\"" $.Release.Namespace $metadata.name }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- mergeOverwrite $metadata (dict "labels" .labels) | toYaml | nindent 2 }}
spec:
  groups:
    - name: memoranda
      rules:
        {{- range $name, $workload := include "memoranda.workloads" $ | fromYaml }}
        {{- if $workload.serves }}
        - alert: MemorandaServiceDown
          expr: absent(up{ {{- $ours }}, namespace="{{ $.Release.Namespace }}", container="{{ $name }}"} == 1)
          for: 2m
          labels: {severity: critical, namespace: {{ quote $.Release.Namespace }}, container: {{ $name }}}
          annotations:
            summary: No replica of {{ $name }} can be scraped.
        {{- end }}
        {{- end }}
        - alert: MemorandaRequestsFailing
          expr: |
            sum by (namespace, job, container) (rate(memoranda_request_duration_seconds_count{ {{- $ours }}, code=~"internal|unavailable|erasure_recorded"}[5m]))
              / sum by (namespace, job, container) (rate(memoranda_request_duration_seconds_count{ {{- $ours }}}[5m])) > {{ .errorRatio }}
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: {{ `"{{ $value | humanizePercentage }} of the requests to {{ $labels.container }} fail."` }}
        - alert: MemorandaSearchSlow
          expr: |
            histogram_quantile(0.95, sum by (namespace, job, le) (
              rate(memoranda_request_duration_seconds_bucket{ {{- $ours }}, container="gateway", method="SearchMemories"}[5m])
            )) > {{ .searchSeconds }}
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: {{ `"One search in 20 takes over {{ $value | humanizeDuration }}."` }}
        - alert: MemorandaIndexBehind
          expr: max by (namespace, job) (memoranda_index_lag_seconds{ {{- $ours }}}) > {{ .indexLagSeconds }}
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: {{ `"A write has waited {{ $value | humanizeDuration }} to become searchable."` }}
        - alert: MemorandaRelayBehind
          expr: max by (namespace, job) (memoranda_relay_lag_seconds{ {{- $ours }}}) > {{ .relayLagSeconds }}
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: {{ `"A change has waited {{ $value | humanizeDuration }} to be published to NATS."` }}
        - alert: MemorandaErasuresDead
          expr: max by (namespace, job) (memoranda_erasures_dead{ {{- $ours }}}) > 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: {{ `"{{ $value }} erasures have run out of retries."` }}
        - alert: MemorandaErasuresStuck
          expr: max by (namespace, job) (memoranda_erasures_pending{ {{- $ours }}}) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Erasures have been under way for 30 minutes without a break.
        - alert: MemorandaQuarantineLarge
          expr: max by (namespace, job) (memoranda_quarantine_size{ {{- $ours }}}) > {{ .quarantineSize }}
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: {{ `"{{ $value }} memories wait for review."` }}
{{- end }}
{{- end }}
