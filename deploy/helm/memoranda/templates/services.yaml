{{- $ports := include "memoranda.ports" . | fromYaml }}
{{- range $name, $workload := include "memoranda.workloads" . | fromYaml }}
{{- if eq (get $workload "serves") "grpc" }}
---
# Headless, so that clients see every replica and balance each call themselves.
apiVersion: v1
kind: Service
metadata: {{- include "memoranda.metadata" (list $ $name) | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "memoranda.selector" (list $ $name) | nindent 4 }}
  ports:
    - {name: grpc, port: {{ $ports.grpc }}, targetPort: grpc, appProtocol: {{ ternary "grpc" "tls" (eq $.Values.tls.mode "off") }}}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "memoranda.metadata" (list . "gateway") | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "memoranda.selector" (list . "gateway") | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http, appProtocol: http}
