{{- with .Values.telemetry.podMonitor }}
{{- if .enabled }}
{{- if not $.Values.telemetry.prometheus.enabled }}
{{- fail "telemetry.podMonitor needs telemetry.prometheus.enabled" }}
{{- end }}
{{- $metadata := include "memoranda.metadata" (list $ "metrics") | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- mergeOverwrite $metadata (dict "labels" .labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels: {{- omit (include "memoranda.selector" (list $ "") | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 6 }}
  podMetricsEndpoints:
    - {port: metrics, interval: {{ .interval }}}
{{- end }}
{{- end }}
