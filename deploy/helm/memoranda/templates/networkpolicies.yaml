{{/* Takes (list $ COMPONENT). */}}
{{- define "memoranda.peer" -}}
{{ dict "podSelector" (dict "matchLabels" (include "memoranda.selector" . | fromYaml)) | toJson }}
{{- end }}

{{/* The rules for a server outside the release, where the values give none. Takes (list $ USE). */}}
{{- define "memoranda.derivedEgress" -}}
{{- $values := (first .).Values }}{{ $use := last . -}}
{{- $urls := dict "llm" $values.llm.url "embedder" $values.embedder.url "otlp" $values.telemetry.otlp.endpoint -}}
{{- with get $urls $use }}
{{- $url := urlParse . }}
- ports: [{port: {{ regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (ternary 443 80 (eq $url.scheme "https")) }}}]
{{- end }}
{{- if eq $use "qdrant" }}
- ports: [{port: {{ $values.qdrant.grpcPort }}}]
{{- else if eq $use "webhooks" }}
- to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
    - ipBlock: {cidr: "2000::/3"}
    {{- range $values.webhooks.allowNetworks }}
    - ipBlock: {cidr: {{ quote . }}}
    {{- end }}
{{- end }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $ports := include "memoranda.ports" . | fromYaml }}
{{- $workloads := include "memoranda.workloads" . | fromYaml }}
{{- $trial := include "memoranda.trialStores" . | fromYaml }}
{{- range $name, $workload := $workloads }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "memoranda.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "memoranda.selector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with $workload.serves }}
  ingress:
    - ports: [{port: {{ get $ports . }}}]
      {{- if or (eq . "grpc") $policy.from.gateway }}
      from:
        {{- range $caller, $its := $workloads }}
        {{- if has $name $its.calls }}
        - {{ include "memoranda.peer" (list $ $caller) }}
        {{- end }}
        {{- end }}
        {{- range ternary $policy.from.grpc $policy.from.gateway (eq . "grpc") }}
        - {{ toJson . }}
        {{- end }}
      {{- end }}
    {{- if $.Values.telemetry.prometheus.enabled }}
    - ports: [{port: {{ $ports.metrics }}}]
      from: {{ $policy.from.metrics | default (list (dict "namespaceSelector" dict)) | toJson }}
    {{- end }}
  {{- end }}
  egress:
    {{- range concat $policy.egress.dns $policy.egress.extra }}
    - {{ toJson . }}
    {{- end }}
    {{- range $workload.calls }}
    - to: [{{ include "memoranda.peer" (list $ .) }}]
      ports: [{port: {{ get $ports (get $workloads .).serves }}}]
    {{- end }}
    {{- range $use := $workload.uses }}
    {{- with get $trial $use }}
    - to: [{{ include "memoranda.peer" (list $ .) }}]
      ports: [{port: {{ get $ports . }}}]
    {{- else }}
    {{- range get $policy.egress $use | default (include "memoranda.derivedEgress" (list $ $use) | fromYamlArray) }}
    - {{ toJson . }}
    {{- end }}
    {{- end }}
    {{- end }}
{{- end }}
{{- range $store := values $trial | uniq | sortAlpha }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "memoranda.metadata" (list $ $store) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "memoranda.selector" (list $ $store) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ get $ports $store }}}]
      from:
        {{- range $name, $workload := $workloads }}
        {{- $stores := list }}
        {{- range $workload.uses }}{{ $stores = append $stores (get $trial .) }}{{ end }}
        {{- if has $store $stores }}
        - {{ include "memoranda.peer" (list $ $name) }}
        {{- end }}
        {{- end }}
{{- end }}
{{- end }}
