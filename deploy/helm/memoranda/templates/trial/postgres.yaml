{{- define "memoranda.trial.postgres" -}}
name: postgres
user: 999
data: /var/lib/postgresql
volumes:
  - {name: tmp, path: /tmp, emptyDir: {}}
  - {name: socket, path: /var/run/postgresql, emptyDir: {}}
  - {name: init, path: /docker-entrypoint-initdb.d, configMap: {name: {{ include "memoranda.nameOf" (list . "postgres") }}}}
container:
  args:
    - postgres
    - --max_connections=200
    - --random_page_cost=1.1
    # A recycled segment would keep erased bytes, and errors quote values and statements.
    - --wal_recycle=off
    - --log_min_messages=log
    - --log_min_error_statement=panic
    - --log_error_verbosity=terse
  env:
    {{- include "memoranda.fromAuth" (list . "POSTGRES_PASSWORD" "postgres-password") | nindent 4 }}
    {{- include "memoranda.fromAuth" (list . "MAIN_PASSWORD" "main-password") | nindent 4 }}
    {{- include "memoranda.fromAuth" (list . "LEDGER_PASSWORD" "ledger-password") | nindent 4 }}
  ports:
    - {name: client, containerPort: 5432}
  # Over TCP, which the image does not open until the databases exist.
  readinessProbe: {exec: {command: [pg_isready, --host=localhost, --username=postgres]}, periodSeconds: 2, timeoutSeconds: 5}
{{- end }}

{{- if (include "memoranda.trialStores" . | fromYaml).postgres }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "memoranda.metadata" (list . "postgres") | nindent 2 }}
data:
  databases.sql: | {{- .Files.Get "files/trial-databases.sql" | nindent 4 }}
---
{{ include "memoranda.trialStore" (set (include "memoranda.trial.postgres" . | fromYaml) "root" .) }}
{{- end }}
