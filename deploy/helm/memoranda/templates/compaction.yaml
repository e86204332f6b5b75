{{- $container := dict "command" (list "memoranda" "compact") }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "memoranda.metadata" (list . "compact") | nindent 2 }}
  annotations: {{ (include "memoranda.workloads" . | fromYaml).compact.annotations | toJson }}
spec:
  schedule: {{ .Values.compactSchedule | default "@yearly" | quote }}
  suspend: {{ empty .Values.compactSchedule }}
  concurrencyPolicy: Forbid
  # A missed run is skipped: it blocks requests, so it must not start at an hour that nobody chose.
  startingDeadlineSeconds: 600
  jobTemplate:
    spec:
      backoffLimit: 0
      template: {{- include "memoranda.pod" (dict "root" . "name" "compact" "pod" (dict "restartPolicy" "Never") "container" $container) | nindent 8 }}
