"""Checking that a webhook's delivery came from your Memoranda."""

from collections.abc import Mapping
from datetime import datetime

import msgspec
from standardwebhooks import Webhook
from standardwebhooks.webhooks import WebhookVerificationError

from memoranda_sdk.models import Change, Model

__all__ = ["WebhookEvent", "WebhookVerificationError", "verify_webhook"]


class WebhookEvent(Model, frozen=True):
    type: str
    timestamp: datetime
    data: Change


def verify_webhook(secret: str, body: bytes | str, headers: Mapping[str, str]) -> WebhookEvent:
    """Pass the body exactly as it arrived. An event may come twice: `data.id` tells repeats apart."""
    return msgspec.convert(Webhook(secret).verify(body, dict(headers)), WebhookEvent)
