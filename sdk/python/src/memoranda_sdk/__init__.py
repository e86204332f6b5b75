"""The Python client of Memoranda."""

from memoranda_sdk import models
from memoranda_sdk._async.client import AsyncMemoranda
from memoranda_sdk._calls import DeleteResult
from memoranda_sdk._sync.client import Memoranda
from memoranda_sdk.errors import (
    Conflict,
    Forbidden,
    InvalidArgument,
    MemorandaError,
    NotFound,
    RateLimited,
    Unauthenticated,
    Unavailable,
    Unprocessable,
)
from memoranda_sdk.webhooks import WebhookEvent, WebhookVerificationError, verify_webhook

__all__ = [
    "AsyncMemoranda",
    "Conflict",
    "DeleteResult",
    "Forbidden",
    "InvalidArgument",
    "Memoranda",
    "MemorandaError",
    "NotFound",
    "RateLimited",
    "Unauthenticated",
    "Unavailable",
    "Unprocessable",
    "WebhookEvent",
    "WebhookVerificationError",
    "models",
    "verify_webhook",
]
