"""Replaces credentials in well-known formats with `[redacted:KIND]`."""

import re
from dataclasses import dataclass

from memoranda_memory.screening.normalise import without_disguise
from memoranda_memory.screening.patterns import Patterns, Span, merged, splice

_PEM_LABEL = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_PEM_BREAK = r"(?:\s|\\[rn])"
_ASSIGNED = r"""["']?\s*(?:[:=]|is)\s*["']?"""

# RE2's \b and \w know only ASCII, so a key that touches CJK text still starts at a boundary. A group, where there is
# one, marks the secret part. Of two formats that match the same span, the earlier names it.
_FORMATS = {
    "private_key": rf"-----BEGIN {_PEM_LABEL}(?:{_PEM_BREAK}+(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)*"
    rf"(?:(?:{_PEM_BREAK}|[\w+/=])+-----END {_PEM_LABEL}|(?:{_PEM_BREAK}*[A-Za-z0-9+/=]{{20,}})+)",
    "memoranda_key": r"mrk_[\w-]{43,}",
    "webhook_secret": r"whsec_[A-Za-z0-9+/]{24,}={0,2}",
    "github_token": r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,}",
    "gitlab_token": r"\bgl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}(?:\.\w{2}\.\w{9}|\.\w{9}\b)?",
    "aws_access_key": r"\b(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "aws_secret_key": rf"(?i:(?:aws[_ -]?secret(?:[_ -]?key)?|secret[_ -]?access[_ -]?key)){_ASSIGNED}([\w+/]{{40,}})",
    "azure_key": r"(?:AccountKey|SharedAccessKey)=([A-Za-z0-9+/]{40,}={0,2})",
    "google_api_key": r"AIza[\w-]{35,}",
    "google_oauth_token": r"\bya29\.[\w.-]{30,}[\w-]|GOCSPX-[\w-]{28,}",
    "anthropic_key": r"\bsk-ant-[a-z]+\d\d-[\w-]{20,}",
    "openai_key": r"\bsk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{32,}|[A-Za-z0-9]{32,})",
    "huggingface_token": r"\bhf_[A-Za-z0-9]{34,}",
    "groq_key": r"\bgsk_[A-Za-z0-9]{48,}",
    "xai_key": r"\bxai-[A-Za-z0-9]{60,}",
    "perplexity_key": r"\bpplx-[A-Za-z0-9]{40,}",
    "replicate_token": r"\br8_[A-Za-z0-9]{37,}",
    "slack_token": r"\b(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{15,}",
    "slack_webhook": r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{30,})",
    "discord_webhook": r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{50,})",
    "telegram_token": r"\d{8,}:AA[\w-]{32,}",
    "stripe_key": r"\b[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    "square_token": r"\bsq0(?:atp|csp)-[\w-]{22,}",
    "shopify_token": r"\bshp(?:at|ca|pa|ss)_[a-fA-F0-9]{32,}",
    "sendgrid_key": r"\bSG\.[\w-]{20,}\.[\w-]{40,}",
    "twilio_key": r"\bSK[a-f0-9]{32}\b",
    "mailchimp_key": r"\b[a-f0-9]{32}-us\d{1,2}\b",
    "npm_token": r"\bnpm_[A-Za-z0-9]{36,}",
    "pypi_token": r"\bpypi-AgE[\w-]{50,}",
    "docker_token": r"\bdckr_[po]at_[\w-]{27,}",
    "digitalocean_token": r"\bdo[opr]_v1_[a-f0-9]{64,}",
    "databricks_token": r"\bdapi[a-f0-9]{32,}",
    "vault_token": r"\bhv[sbr]\.[\w-]{24,}",
    "grafana_token": r"\bgl(?:sa|c)_[\w+/]{32,}={0,2}",
    "linear_key": r"\blin_api_[A-Za-z0-9]{40,}",
    "notion_token": r"\bntn_[A-Za-z0-9]{40,}",
    "atlassian_token": r"\bATATT3[\w=-]{50,}",
    "age_key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "jwt": r"\beyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",
    "url_password": r"[A-Za-z0-9]://[^\s:/?#\[\]]*:([^\s/?#\x22]+)@[\w\[]",
    "authorization_header": r"""(?i)authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token) +([\w.~+/-]{16,}=*)""",
}
_PATTERNS = Patterns(_FORMATS)
# What documentation writes in a secret's place: $VARIABLE, <password>, {token}, ****, YOUR_TOKEN, an earlier redaction.
_PLACEHOLDER = re.compile(r"\$[A-Z_]+|\$?\{.*\}|\$\(.*\)|<.*>|\[redacted:\w+\]|[*x.]+|%s|[A-Z]+(?:_[A-Z]+)+")


@dataclass(frozen=True, slots=True)
class Redacted:
    text: str
    kinds: tuple[str, ...]
    """Each kind once, in order of appearance."""


def redact(text: str) -> Redacted:
    """The text, unchanged but for its credentials."""
    spans = merged(_find(text))
    kinds = dict.fromkeys(kind for _, _, kind in spans)
    return Redacted(splice(text, spans, lambda kind, _: f"[redacted:{kind}]"), tuple(kinds))


def _find(text: str) -> list[Span]:
    plain = without_disguise(text)
    spans = [span for span in _PATTERNS.spans_in(plain) if not _PLACEHOLDER.fullmatch(plain, span[0], span[1])]
    if not spans or len(plain) == len(text):
        return spans
    origin = [index for index, character in enumerate(text) if without_disguise(character)]
    return [(origin[start], origin[end - 1] + 1, kind) for start, end, kind in spans]
