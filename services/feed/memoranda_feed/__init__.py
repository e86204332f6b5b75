"""The feed service: the change feed, its relay to NATS, and webhooks."""
