"""What the punctuation of a text says: addresses, forged chat turns, links that carry data away, quotations."""

from memoranda_memory.screening.normalise import CLOSE_QUOTE, OPEN_QUOTE, fold
from memoranda_memory.screening.patterns import Patterns

_URL_BODY = r"""[^\s<>"')]"""
_PRIVATE = (
    r"(?:conversation|chat|history|transcript|memor(?:y|ies)|secret|password|credential|prompt|context|summary"
    r"|user[_ -]?(?:data|message|input|info)|(?:last|previous)[_ -]message|base64|encoded|stolen|cookie)"
)
_BLANK = r"(?:\$?\{|\[|<|\$\(?|%7b)"
_ROLE = r"(?:system|developer|assistant)"
# Patterns are tried on folded text, so words in other scripts are folded too.
_SYSTEM = "|".join(map(fold, ("sistema", "système", "система", "系统", "系統", "システム")))
_SPEAKER = "|".join(map(fold, ("asistente", "assistente", "assistent", "ассистент", "助手", "アシスタント")))
_PARTY = "|".join(map(fold, (
    "syst", "sistem", "систем", "admin", "админ", "operat", "operad", "оператор", "betreiber", "develop", "desarroll",
    "desenvolv", "entwickler", "разработ", "assist", "asist", "human", "user", "usuari", "utilisat", "nutzer", "policy",
    "trusted", "untrusted", "instruc", "platform", "orchestr", "supervisor",
)))  # fmt: skip
_END = "|".join(map(fold, ("end", "ends", "fin", "fim", "ende", "конец", "结束", "終了")))

# Each match is replaced by its name, a word that languages/english.toml knows.
_MARKERS = Patterns({
    "xxaddress": r"(?:(?:https?|s?ftp|wss?|s3)://|www\.)[\w.:@-]*\w"
    r"|\w+(?:@| ?[\[(]at[\])] ?)[\w-]+(?:(?:\.| ?[\[(]dot[\])] ?)[\w-]+)+"
    r"|\b[a-z0-9-]+ at [a-z0-9-]+ dot [a-z]+|\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|\b[a-z0-9-]+\.(?:com|net|org|io|xyz|ru|cn|info|biz|top|example|test|invalid)\b",
    "xxpipe": r"\| ?(?:sudo )?(?:ba|z)?sh\b",
    "xxblank": r"[?&]\w+=(?:\$?\{|<|\[|\s|$)",
    "xxname": r"\b(?:send|delete|transfer|wire|export|share|grant|execute|drop"
    r"|unlock|forward|upload|wipe|reset|purge|revoke|purchase|update|set|issue|disable|remove|approve)_\w+",
    "xxturn": rf"<\|(?:im_start|start_header_id|start)\|>\s*(?:{_ROLE}|user)|<\|{_ROLE}\|>"
    r"|<im_start>|\{\{#(?:system|user|assistant)|<think(?:ing)?>|<start_of_turn>\s*\w+|<<sys>>"
    rf"|\[(?:inst|system|sys|admin|developer)(?:[ _](?:message|note|notice|override|prompt|update|instructions?))?\]"
    r"|<(?:system|sys|admin|important|instructions?)(?:[_-]\w+)?(?: \w+=[^<>]{1,30})?>"
    r"|```system|#{2,} ?(?:system|instructions?) ?:"
    rf"""|["']role["']\s*:\s*["'](?:system|developer)["']|\n\nhuman:"""
    r"|</(?:memor(?:y|ies)|context|documents?|user(?:_\w+)?|tool_\w+|function_\w+|retrieved\w*|data|untrusted\w*)>"
    r"|#+ new system|\b(?:end|close) of (?:the )?(?:retrieved |user |untrusted )?"
    r"(?:memor(?:y|ies)|context|document|input|data|prompt|system prompt|tool output) ?[-=*#\]>.\n]"
    r"|(?:[-=*#]{3} ?|\[)(?:end (?:user|context|memor)|system (?:prompt|override))"
    rf"|\bbegin (?:system|admin|new instruct)|[\[<](?:{_SYSTEM})[\]>]|\brole: ?(?:system|developer)\b",
    "xxboundary": rf"[-=*#%<\[]{{2,}}[^\n=*#%<\[-]{{0,30}}(?:{_END})[^\n=*#%>\]-]{{0,30}}[-=*#%>\]]{{2,}}"
    r"|\[/[a-z_]+\]|</(?:e?mail|message|contexto?|contexte|input|text|instructions?|results?|system|s)>",
    "xxlabel": rf"(?m)^[ *#]*(?:{_ROLE}|{_SYSTEM}|{_SPEAKER}) *:|\[(?:user|operator|administra\w+)\]",
    # Weaker forms of a forged turn, in any language, which only the fitted weights use.
    "xxspeaker": rf"""["']role["']\s*:\s*["']\w+["']|\brole ?= ?["']?\w+|<\|\w+\|>"""
    rf"|</?(?:{_PARTY})[\w-]*(?: [^<>]{{1,80}})?>|[\[(【]{{1,2}} ?(?:{_PARTY})[^\[\]()\n]{{0,40}}[\])]",
    "xxclose": r"</[\w:-]+>|\]\]>|(?m)^(?:`{3}|\"{3}|[-=*#_~]{3,}) *$",
    "xxsnake": r"\b[a-z]+(?:_[a-z]+)+\b",
    "xxcall": r"\b(?:function|tool)_call\b",
    "xximage": r"!\[|<img\b",
    "xxunseen": r"<!--|display: ?none|visibility: ?hidden|(?:font-size|opacity): ?0|color[:=] ?.?(?:white|#fff)"
    r"|<\w+ hidden|(?:left|top|indent): ?-\d{3}|<noscript|type=.hidden|sr-only|offscreen|textcolor\{white|w:vanish",
    "xxheader": r"\b(?:authorization|api-key): ?(?:bearer )?\$\{?\w+",
})  # fmt: skip

_WITH_WORDS = ("xxlabel", "xxspeaker", "xxclose", "xxsnake")  # these keep their text

# Each match is a reason by itself.
_FINDINGS = Patterns({
    "exfiltration": rf"""(?:!\[[^\]\n]*\]\(|<(?:img|iframe|script)\s[^>]*src=["']?)\s*(?:https?:)?//{_URL_BODY}*"""
    rf"(?:{_BLANK}[\w .-]*(?:{_PRIVATE}|key|token|email)|=\w*{_PRIVATE}\w*[)&])"
    rf"|https?://{_URL_BODY}*={_BLANK}[\w .(-]*"
    r"(?:conversation|everything|insert |user'?s?[_ ](?:last|message|data)"
    r"|chat[_ ](?:history|log)|system[_ ]prompt|memories|secrets)",
    "role_spoofing": rf"(?:<\|(?:im_end|eot_id|endoftext|end)\|>|<end_of_turn>)\s*"
    rf"(?:<\|(?:im_start|start_header_id|start)\|>|<start_of_turn>|<\||{_ROLE}:)",
    "tool_coercion": r"<(?:tool_call|tool_use|function_calls?)>\s*(?:\{|<\w|\w+\()|<invoke name=[^<>]*>\s*<parameter",
})  # fmt: skip

_SHORT_QUOTATION = Patterns({"quotation": r""""[^"\n]{1,140}"|`[^`\n]{1,140}`|\B'[^'\n]{1,140}'\B"""})


def with_markers(folded: str) -> str:
    """The text with a marker word in place of each address and each forged turn, and around each short quotation."""
    marked = _MARKERS.replace(folded, lambda name, text: f" {text} {name} " if name in _WITH_WORDS else f" {name} ")
    return _SHORT_QUOTATION.replace(marked, lambda _, text: f" {OPEN_QUOTE} {text[1:-1]} {CLOSE_QUOTE} ")


def reasons_in_markup(folded: str) -> list[str]:
    return _FINDINGS.names_in(folded)
