apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "memoranda.name" . }}
  {{- include "memoranda.placement" (list . "identity") | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
automountServiceAccountToken: false
