{{- if not .Values.auth.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "memoranda.authSecret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "memoranda.metadata" (list . "generated") | nindent 2 }}
  annotations:
    # The trial stores' volumes outlive the release, and so must their passwords.
    helm.sh/resource-policy: keep
data:
  {{- range list "operator-key" "internal-secret" "postgres-password" "main-password" "ledger-password" "qdrant-api-key" "nats-token" }}
  {{ . }}: {{ get $kept . | default (randAlpha 48 | b64enc) }}
  {{- end }}
{{- end }}
