{{- define "memoranda.trial.qdrant" -}}
name: qdrant
user: 1000
data: /qdrant/storage
volumes:
  - {name: tmp, path: /tmp, emptyDir: {}}
  - {name: snapshots, path: /qdrant/snapshots, emptyDir: {}}
container:
  env:
    {{- include "memoranda.fromAuth" (list . "QDRANT__SERVICE__API_KEY" "qdrant-api-key") | nindent 4 }}
    - {name: QDRANT__SERVICE__HOST, value: {{ .Values.bindAddress | quote }}}
    - {name: QDRANT__SERVICE__GRPC_PORT, value: "6334"}
    - {name: QDRANT__SERVICE__ENABLE_CORS, value: "false"}
    - {name: QDRANT__TELEMETRY_DISABLED, value: "true"}
    - {name: QDRANT_INIT_FILE_PATH, value: /tmp/initialized}
  ports:
    - {name: client, containerPort: 6334}
    - {name: http, containerPort: 6333}
  readinessProbe: {httpGet: {port: http, path: /readyz}, periodSeconds: 2, timeoutSeconds: 5}
{{- end }}

{{- if (include "memoranda.trialStores" . | fromYaml).qdrant }}
{{ include "memoranda.trialStore" (set (include "memoranda.trial.qdrant" . | fromYaml) "root" .) }}
{{- end }}
