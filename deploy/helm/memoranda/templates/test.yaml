{{- $container := dict "command" (list "python" "-c" (.Files.Get "files/smoke_test.py")) }}
{{- $pod := include "memoranda.pod" (dict "root" . "name" "test" "pod" (dict "restartPolicy" "Never") "container" $container) | fromYaml }}
{{- $metadata := include "memoranda.metadata" (list . "test") | fromYaml }}
{{- $hook := dict "annotations" (dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation") }}
apiVersion: v1
kind: Pod
metadata: {{- merge $metadata $hook $pod.metadata | toYaml | nindent 2 }}
spec: {{- toYaml $pod.spec | nindent 2 }}
