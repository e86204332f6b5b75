{{- /*
An ordinary Job, not a hook. A pre-install hook would run before the trial Postgres exists, and under --wait a
post-install hook would wait for pods that wait for it. A Job cannot be changed, so each version has its own name.
*/}}
{{- $container := dict "command" (list "memoranda" "migrate" "--wait" "300") }}
{{- $template := include "memoranda.pod" (dict "root" . "name" "migrate" "pod" (dict "restartPolicy" "Never") "container" $container) }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "memoranda.nameOf" (list . "migrate") }}-{{ print .Release.Revision $template | sha256sum | trunc 8 }}
  {{- include "memoranda.placement" (list . "migrate") | nindent 2 }}
  annotations: {{ (include "memoranda.workloads" . | fromYaml).migrate.annotations | toJson }}
spec:
  backoffLimit: 4
  template: {{- $template | nindent 4 }}
