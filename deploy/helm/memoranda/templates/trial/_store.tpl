{{/* One trial store. Takes a dict of root, name, user, data (its volume's path), volumes and container. */}}
{{- define "memoranda.trialStore" -}}
{{- $me := list .root .name -}}
{{- $values := get .root.Values.trial .name -}}
apiVersion: v1
kind: Service
metadata: {{- include "memoranda.metadata" $me | nindent 2 }}
spec:
  selector: {{- include "memoranda.selector" $me | nindent 4 }}
  ports:
    - {name: client, port: {{ get (include "memoranda.ports" . | fromYaml) .name }}, targetPort: client}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "memoranda.metadata" $me | nindent 2 }}
spec:
  serviceName: {{ include "memoranda.nameOf" $me }}
  replicas: 1
  selector:
    matchLabels: {{- include "memoranda.selector" $me | nindent 6 }}
  template:
    metadata:
      labels: {{- include "memoranda.selector" $me | nindent 8 }}
    spec:
      {{- include "memoranda.podBasics" .root | nindent 6 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: {{ .user }}
        runAsGroup: {{ .user }}
        fsGroup: {{ .user }}
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: {{ .name }}
          image: {{ $values.image | quote }}
          {{- toYaml .container | nindent 10 }}
          securityContext: {{- include "memoranda.containerSecurity" . | nindent 12 }}
          resources: {{- toYaml $values.resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: {{ .data }}}
            {{- range .volumes }}
            - {name: {{ .name }}, mountPath: {{ .path }}}
            {{- end }}
      volumes:
        {{- range .volumes }}
        - {{ omit . "path" | toJson }}
        {{- end }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .root.Values.trial.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ $values.storage }}}
{{- end }}
