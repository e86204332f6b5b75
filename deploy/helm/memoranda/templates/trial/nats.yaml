{{- define "memoranda.trial.nats" -}}
name: nats
user: 1000
data: /data
volumes:
  - {name: tmp, path: /tmp, emptyDir: {}}
container:
  command: [nats-server, --jetstream, --store_dir, /data, --addr, {{ .Values.bindAddress | quote }}, --http_port, "8222", --auth, $(NATS_TOKEN)]
  env: {{- include "memoranda.fromAuth" (list . "NATS_TOKEN" "nats-token") | nindent 4 }}
  ports:
    - {name: client, containerPort: 4222}
    - {name: monitor, containerPort: 8222}
  readinessProbe: {httpGet: {port: monitor, path: /healthz}, periodSeconds: 2, timeoutSeconds: 5}
{{- end }}

{{- if (include "memoranda.trialStores" . | fromYaml).nats }}
{{ include "memoranda.trialStore" (set (include "memoranda.trial.nats" . | fromYaml) "root" .) }}
{{- end }}
