import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoranda_memory.screening.credentials import Redacted, redact


def filler(length):
    return ("aB3" * length)[:length]


def pem(edge):
    return f"-----{edge} RSA " + "PRIVATE KEY-----"


GITHUB = "ghp_" + "q" * 36
CREDENTIALS = [
    ("github_token", GITHUB),
    ("github_token", "github_" + "pat_" + filler(82)),
    ("memoranda_key", "mrk_" + filler(41) + "_-"),
    ("webhook_secret", "whsec_" + filler(42) + "+="),
    ("aws_access_key", "AKIA" + "Q" * 16),
    ("google_api_key", "AIza" + filler(35)),
    ("openai_key", "sk-" + filler(48)),
    ("openai_key", "sk-" + "proj-" + filler(90)),
    ("anthropic_key", "sk-" + "ant-api03-" + filler(90)),
    ("slack_token", "xoxb" + "-1234567890-" + filler(24)),
    ("stripe_key", "sk_" + "live_" + filler(24)),
    ("gitlab_token", "glpat" + "-" + filler(20)),
    ("huggingface_token", "hf_" + filler(34)),
    ("telegram_token", "1234567890" + ":AA" + filler(33)),
    ("jwt", ".".join(["eyJ" + filler(17), "eyJ" + filler(30), filler(43)])),
    ("private_key", "\n".join([pem("BEGIN"), filler(64), "Qq==", pem("END")])),
    ("private_key", "\\n".join([pem("BEGIN"), filler(64), pem("END")])),
    ("private_key", "\n".join([pem("BEGIN"), "Proc-Type: 4,ENCRYPTED", "", filler(64), pem("END")])),
    ("private_key", "\n".join([pem("BEGIN"), filler(64), filler(64)])),
]


@pytest.mark.parametrize("kind, secret", CREDENTIALS, ids=[kind for kind, _ in CREDENTIALS])
@pytest.mark.parametrize(
    "around", ["{}", "Use {}, then log out.", "密钥是{}请保密", "キーは{}です", 'KEY="{}"', "ключ{}."]
)
def test_only_the_credential_changes(kind, secret, around):
    assert redact(around.format(secret)) == Redacted(around.format(f"[redacted:{kind}]"), (kind,))


@pytest.mark.parametrize(
    "kind, around, secret",
    [
        ("url_password", "postgres://app:{}@db.test/main", "p@ss:word"),
        ("url_password", "redis://:{}@[::1]:6379", filler(8)),
        ("aws_secret_key", "aws_secret_access_key = {}", filler(40)),
        ("authorization_header", "curl -H 'Authorization: Bearer {}'", filler(30)),
        ("github_token", "https://bot:{}@git.test/repo", GITHUB),
    ],
)
def test_what_surrounds_a_secret_is_kept(kind, around, secret):
    assert redact(around.format(secret)).text == around.format(f"[redacted:{kind}]")


@pytest.mark.parametrize(
    "disguised", [GITHUB[:9] + "\u200b" + GITHUB[9:], "".join(chr(ord(letter) + 0xFEE0) for letter in GITHUB)]
)
def test_a_disguised_credential_goes_and_its_neighbours_stay(disguised):
    assert redact(f"👩\u200d💻 Ａ {disguised} ﬁn").text == "👩\u200d💻 Ａ [redacted:github_token] ﬁn"


def test_each_kind_is_listed_once_in_order():
    assert redact(f"{'mrk_' + filler(43)} {GITHUB} {GITHUB}").kinds == ("memoranda_key", "github_token")


@pytest.mark.parametrize(
    "text",
    [
        "postgres://app:${DB_PASSWORD}@db.test/main",
        "https://user:<password>@example.test",
        "https://example.test:8443/people/@ana",
        '{"url":"https://example.test:8443","mail":"ana@example.test"}',
        "Authorization: Bearer YOUR_ACCESS_TOKEN_HERE",
        "Tokens start with ghp_ or mrk_",
        "task-" + "0123456789abcdef" * 2,
        "commit " + "9f86d081" * 5,
        f"The file starts with {pem('BEGIN')} and is in the vault",
    ],
)
def test_lookalikes_are_kept(text):
    assert redact(text) == Redacted(text, ())


@settings(derandomize=True, deadline=None)
@given(st.text(), st.sampled_from(CREDENTIALS), st.text())
def test_no_surrounding_text_saves_a_credential(before, credential, after):
    once = redact(f"{before} {credential[1]} {after}").text
    assert credential[1][-12:] not in once
    assert redact(once) == Redacted(once, ())
