{{- define "memoranda.servingContainer" -}}
{{- $root := first . }}{{ $name := index . 1 }}{{ $serves := last . -}}
{{- $ports := include "memoranda.ports" . | fromYaml -}}
command: [memoranda, serve, {{ $name }}]
ports:
  - {name: {{ $serves }}, containerPort: {{ get $ports $serves }}}
  {{- if $root.Values.telemetry.prometheus.enabled }}
  - {name: metrics, containerPort: {{ $ports.metrics }}}
  {{- end }}
{{- if eq $serves "grpc" }}
  - {name: probes, containerPort: {{ $ports.probes }}}
startupProbe: {grpc: {port: {{ $ports.probes }}, service: liveness}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 60}
readinessProbe: {grpc: {port: {{ $ports.probes }}}, periodSeconds: 2, timeoutSeconds: 2}
livenessProbe: {grpc: {port: {{ $ports.probes }}, service: liveness}, timeoutSeconds: 5, failureThreshold: 6}
{{- else }}
{{- /* A gateway must reach every service once. After that, one service's outage must not take all routes away. */}}
startupProbe: {httpGet: {port: http, path: /readyz}, periodSeconds: 2, timeoutSeconds: 3, failureThreshold: 300}
readinessProbe: {httpGet: {port: http, path: /healthz}, periodSeconds: 2, timeoutSeconds: 2}
livenessProbe: {httpGet: {port: http, path: /healthz}, timeoutSeconds: 5, failureThreshold: 6}
{{- end }}
{{- end }}

{{- range $name, $workload := include "memoranda.workloads" . | fromYaml }}
{{- if $workload.serves }}
{{- $me := list $ $name }}
{{- $spread := list }}
{{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  {{- $peers := dict "matchLabels" (include "memoranda.selector" $me | fromYaml) }}
  {{- $spread = append $spread (dict "topologyKey" . "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway" "labelSelector" $peers) }}
{{- end }}
{{- $pod := dict "terminationGracePeriodSeconds" 40 "topologySpreadConstraints" ($workload.topologySpreadConstraints | default $spread) }}
{{- $container := include "memoranda.servingContainer" (list $ $name $workload.serves) | fromYaml }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "memoranda.metadata" $me | nindent 2 }}
  annotations: {{ toJson $workload.annotations }}
spec:
  {{- if not $workload.autoscaling.enabled }}
  replicas: {{ $workload.replicas }}
  {{- end }}
  minReadySeconds: {{ $workload.minReadySeconds }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {{- include "memoranda.selector" $me | nindent 6 }}
  template: {{- include "memoranda.pod" (dict "root" $ "name" $name "pod" $pod "container" $container) | nindent 4 }}
{{- if $workload.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "memoranda.metadata" $me | nindent 2 }}
spec:
  maxUnavailable: {{ $workload.disruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "memoranda.selector" $me | nindent 6 }}
{{- end }}
{{- with $workload.autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "memoranda.metadata" $me | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "memoranda.nameOf" $me }}}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: {{ .cpuUtilization }}}}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
