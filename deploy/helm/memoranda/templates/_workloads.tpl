{{/* Every workload by name: its wiring, and its values over the defaults. */}}
{{- define "memoranda.workloads" -}}
{{- $all := .Files.Get "files/wiring.yaml" | fromYaml -}}
{{- range $name, $wiring := $all -}}
  {{- $own := get $.Values.workloads $name | default dict -}}
  {{- $_ := mergeOverwrite $wiring (deepCopy $.Values.defaults) (deepCopy $own) -}}
  {{- range list "env" "volumes" "volumeMounts" -}}
    {{- $_ := set $wiring . (concat (get $.Values.defaults . | default list) (get $own . | default list) | default list) -}}
  {{- end -}}
{{- end -}}
{{- toYaml $all -}}
{{- end }}

{{/* The stores that the chart must bring, each with the name of its StatefulSet. */}}
{{- define "memoranda.trialStores" -}}
{{- $given := dict "postgres" "existingSecret" "ledger" "existingSecret" "nats" "existingSecret" "qdrant" "url" -}}
{{- $stores := dict -}}
{{- range $store, $field := $given -}}
  {{- if not (index $.Values $store $field) -}}
    {{- if not $.Values.trial.enabled -}}
      {{- fail (printf "%s.%s is required when trial.enabled is false" $store $field) -}}
    {{- end -}}
    {{- $_ := set $stores $store (ternary "postgres" $store (eq $store "ledger")) -}}
  {{- end -}}
{{- end -}}
{{- if and $stores.ledger (not $stores.postgres) -}}
  {{- fail "ledger.existingSecret is required with postgres.existingSecret: erasures must not rest on a trial database" -}}
{{- end -}}
{{- if and $stores.postgres (not $stores.ledger) -}}
  {{- fail "postgres.existingSecret is required with ledger.existingSecret" -}}
{{- end -}}
{{- if and (not $stores.ledger) (deepEqual .Values.postgres .Values.ledger) -}}
  {{- fail "ledger must name a database of its own, or restoring the main one would undo erasures" -}}
{{- end -}}
{{- toYaml $stores -}}
{{- end }}

{{- define "memoranda.ports" -}}
http: 8080
grpc: 50051
probes: 8081
metrics: 9464
postgres: 5432
qdrant: 6334
nats: 4222
{{- end }}

{{- define "memoranda.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/* What trial pods share with Memoranda's. */}}
{{- define "memoranda.podBasics" -}}
automountServiceAccountToken: false
{{- /* A Service's link variables would be read as MEMORANDA_* settings. */}}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- end }}

{{/* A pod's metadata and spec. Takes (dict "root" $ "name" NAME "pod" FIELDS "container" FIELDS). */}}
{{- define "memoranda.pod" -}}
{{- $root := .root -}}
{{- $me := list $root .name -}}
{{- $workload := get (include "memoranda.workloads" $root | fromYaml) .name -}}
{{- $image := $root.Values.image -}}
{{- $tlsFiles := include "memoranda.tlsFiles" (list $root $workload) | fromYaml -}}
metadata:
  labels: {{- merge (include "memoranda.labels" $me | fromYaml) $workload.podLabels | toYaml | nindent 4 }}
  {{- with $workload.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- include "memoranda.podBasics" $root | nindent 2 }}
  {{- toYaml .pod | nindent 2 }}
  serviceAccountName: {{ include "memoranda.name" $root }}
  securityContext: {{- toYaml $workload.podSecurityContext | nindent 4 }}
  {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
  {{- with get $workload $field }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  containers:
    - name: {{ .name }}
      {{- if $image.digest }}
      image: {{ $image.repository }}@{{ $image.digest }}
      {{- else }}
      image: {{ $image.repository }}:{{ $image.tag | default $root.Chart.AppVersion }}
      {{- end }}
      imagePullPolicy: {{ $image.pullPolicy }}
      terminationMessagePolicy: FallbackToLogsOnError
      {{- toYaml .container | nindent 6 }}
      securityContext: {{- include "memoranda.containerSecurity" . | nindent 8 }}
      resources: {{- toYaml $workload.resources | nindent 8 }}
      env: {{- include "memoranda.env" (list $root $workload) | nindent 8 }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        {{- if $tlsFiles }}
        - {name: grpc-tls, mountPath: /etc/memoranda/tls, readOnly: true}
        {{- end }}
        {{- range $workload.volumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {sizeLimit: 1Gi}}
    {{- if $tlsFiles }}
    - name: grpc-tls
      secret:
        secretName: {{ required "tls.existingSecret is required unless tls.mode is off" $root.Values.tls.existingSecret }}
        items:
          {{- range $tlsFiles }}
          - {key: {{ . }}, path: {{ . }}}
          {{- end }}
    {{- end }}
    {{- range $workload.volumes }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
