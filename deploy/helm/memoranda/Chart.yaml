apiVersion: v2
name: memoranda
description: A self-hosted memory service for AI agents, with governance and provable erasure
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
