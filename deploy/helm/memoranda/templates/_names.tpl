{{/* Short enough for a CronJob's name, with the longest suffix. */}}
{{- define "memoranda.name" -}}
{{- $release := ternary .Release.Name (printf "%s-memoranda" .Release.Name) (contains "memoranda" .Release.Name) -}}
{{- .Values.fullnameOverride | default $release | trunc 43 | trimSuffix "-" -}}
{{- end }}

{{/* The helpers below take (list $ COMPONENT). */}}
{{- define "memoranda.nameOf" -}}
{{ include "memoranda.name" (first .) }}-{{ last . }}
{{- end }}

{{- define "memoranda.host" -}}
{{ include "memoranda.nameOf" . }}.{{ (first .).Release.Namespace }}.svc.{{ (first .).Values.clusterDomain }}
{{- end }}

{{- define "memoranda.selector" -}}
app.kubernetes.io/name: memoranda
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "memoranda.labels" -}}
{{- $ := first . -}}
{{ include "memoranda.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "memoranda.metadata" -}}
name: {{ include "memoranda.nameOf" . }}
{{ include "memoranda.placement" . }}
{{- end }}

{{- define "memoranda.placement" -}}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "memoranda.labels" . | nindent 2 }}
{{- end }}

{{- define "memoranda.authSecret" -}}
{{ .Values.auth.existingSecret | default (include "memoranda.nameOf" (list . "generated")) }}
{{- end }}
