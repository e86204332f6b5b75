"""Finds a statement's subject, its verb and what follows, and turns equal phrasings into one."""

from dataclasses import dataclass, replace

from memoranda_memory.consolidation.judging import lexicon
from memoranda_memory.consolidation.judging.tokens import Token, plain

BE = "be"
_ADVERBS = frozenset(["now", "always", "only", "currently", "still", "also", "usually", ":"])
_BEFORE_NOUNS = lexicon.DETERMINERS | lexicon.PREPOSITIONS | {"'s"}
_NOT_BEFORE_HELPERS = _BEFORE_NOUNS | lexicon.CONJUNCTIONS
_AFTER_VERBS = (lexicon.DETERMINERS | lexicon.PREPOSITIONS) - {"of", "for"}


@dataclass(frozen=True, slots=True)
class Clause:
    subject: list[Token]
    helpers: list[Token]
    """Auxiliaries, adverbs and negations before the verb."""
    verb: Token
    rest: list[Token]

    @property
    def is_passive(self) -> bool:
        return any(token.word in lexicon.COPULAS for token in self.helpers)

    @property
    def is_past(self) -> bool:
        if self.is_passive:
            return any(token.word in ("was", "were", "been") for token in self.helpers)
        return _is_participle(self.verb) or any(token.word == "did" for token in self.helpers)

    @property
    def names_attribute(self) -> bool:
        return any(token.stem in lexicon.ATTRIBUTES for token in self.subject)


def clause_in(tokens: list[Token]) -> Clause | None:
    """None when no verb is found, as in most languages other than English."""
    tokens = opening_phrase_last(tokens)
    start = _predicate_start(tokens)
    if start is None:
        return None
    end = start
    while end < len(tokens) and _is_helper(tokens[end]):
        end += 1
    subject, helpers, rest = tokens[:start], tokens[start:end], tokens[end:]
    clause = Clause(subject, helpers, plain(BE), rest)
    if clause.is_passive or not rest or rest[0].word in lexicon.PREPOSITIONS or tokens[start].word == ":":
        if _opens_with_verb(clause):
            clause = replace(clause, verb=rest[0], rest=rest[1:])
    elif helpers and helpers[-1].word in ("has", "have", "had") and not _is_participle(rest[0]):
        clause = replace(clause, verb=plain("have"))
    else:
        clause = replace(clause, verb=rest[0], rest=rest[1:])
    return _value_last(clause)


def opening_phrase_last(tokens: list[Token]) -> list[Token]:
    """Reads "On Mondays we deploy" as "we deploy on Mondays"."""
    if tokens and tokens[0].word in lexicon.PREPOSITIONS:
        for at, token in enumerate(tokens[2:8], start=2):
            opens_subject = token.word in lexicon.PRONOUNS | {"the", "our", "my"}
            if token.word == "," or (opens_subject and tokens[at - 1].word not in lexicon.PREPOSITIONS):
                return tokens[at + (token.word == ",") :] + tokens[:at]
    return tokens


def _is_helper(token: Token) -> bool:
    return token.word in lexicon.AUXILIARIES or token.word in lexicon.NEGATIONS or token.word in _ADVERBS


def _is_participle(token: Token) -> bool:
    return not token.is_name and (token.word in lexicon.IRREGULAR_PAST or token.word.endswith("ed"))


def _opens_with_verb(clause: Clause) -> bool:
    """After "is": a participle, or an adjective that takes a preposition, as in "is due on"."""
    if not clause.rest:
        return False
    first, following = clause.rest[0], clause.rest[1].word if len(clause.rest) > 1 else None
    if first.is_name or first.number is not None or first.word in lexicon.BEFORE_AMOUNTS:
        return False
    if first.word in lexicon.CLOSED and following != "to":
        return False
    if _is_participle(first) or first.stem in lexicon.OPPOSITES:
        return True
    if first.word.endswith("ing") and first.stem in lexicon.VERBS:
        return True
    return following in lexicon.PREPOSITIONS and not clause.names_attribute


def _predicate_start(tokens: list[Token]) -> int | None:
    if len(tokens) < 2:
        return None
    if tokens[0].word in lexicon.PRONOUNS:
        return 1
    if _is_helper(tokens[0]) and tokens[0].word != "only":
        return 0
    for at, token in enumerate(tokens[1:], start=1):
        if token.word in ("if", "when", "unless", "whenever") and _verb_position(tokens[:at]) is not None:
            break
        if _is_helper(token) and tokens[at - 1].word not in _NOT_BEFORE_HELPERS:
            if token.word in lexicon.AUXILIARIES or _verb_position(tokens[:at]) is None or token.word == ":":
                return at
            if at + 1 < len(tokens) and (_is_helper(tokens[at + 1]) or tokens[at + 1].stem in lexicon.VERBS):
                return at
    return _verb_position(tokens)


def _verb_position(tokens: list[Token]) -> int | None:
    """The first known verb that is not used as a noun; else an opening order; else a word that looks like a verb."""
    if len(tokens) > 1 and tokens[1].word in ("the", "a", "an", "our", "all") and tokens[0].word.isalpha():
        return 0
    guess = 0 if tokens[0].stem in lexicon.VERBS and not tokens[0].word.endswith(("s", "ing", "ed", "ment")) else None
    for at, token in enumerate(tokens[1:], start=1):
        if token.is_name or token.word in lexicon.FUNCTION_WORDS or tokens[at - 1].word in _BEFORE_NOUNS:
            continue
        following = tokens[at + 1] if at + 1 < len(tokens) else None
        if guess == 0 and not following and any(other.word in lexicon.PREPOSITIONS for other in tokens):
            break  # the last word of "use Jest for the unit tests" is a noun
        if token.stem in lexicon.VERBS and _agrees(tokens[at - 1], token):
            is_noun = following and following.stem in lexicon.VERBS and _agrees(token, following)
            if not is_noun or (
                at == 1 and tokens[0].is_name and not tokens[0].word.endswith("s") and _ends(tokens, at)
            ):
                return at
        elif guess is None and following and token.word.endswith(("s", "ed")):
            guess = at if following.word in _AFTER_VERBS or following.number is not None else None
    return guess


def _ends(tokens: list[Token], at: int) -> bool:
    """Whether the word after `at` cannot be the verb, because nothing that completes a verb follows it."""
    following = tokens[at + 2] if at + 2 < len(tokens) else None
    return not following or not (following.word in _AFTER_VERBS or following.number is not None or following.is_name)


def _agrees(noun: Token, verb: Token) -> bool:
    """One of a subject and its verb ends in "s", which two nouns in a row seldom do."""
    if verb.is_name or verb.word.endswith(("ing", "ings", "ment", "ments", "ion", "ions")):
        return False
    return _is_participle(verb) or verb.word.endswith("s") or noun.word.endswith("s") or noun.word in lexicon.PRONOUNS


def _value_last(clause: Clause) -> Clause:
    """Where the value is the subject, as in "Ana is the lead" or "Jira is used for bugs", moves it after the verb."""
    subject, rest = clause.subject, clause.rest
    if not subject or not rest or not all(token.is_name or token.word == "the" for token in subject):
        return clause
    is_product = subject[-1].word in lexicon.RIVALS
    if is_product and clause.verb.stem == "use" and clause.is_passive and rest[0].word in ("for", "as"):
        return Clause([], [t for t in clause.helpers if t.word not in lexicon.COPULAS], plain("use"), subject + rest)
    if any(token.word in ("a", "an") for token in rest):
        return clause
    is_definite = rest[0].word in ("the", "our", "my") or any(token.word == "'s" for token in rest[:3])
    if is_definite and clause.verb.stem == BE and any(token.stem in lexicon.OFFICES for token in rest[:5]):
        return replace(clause, subject=rest, rest=subject)
    if rest[0].word == "the" and clause.verb.stem in lexicon.ROLES and not clause.is_passive:
        copula = plain("was" if clause.is_past else "is")
        return Clause(rest, [copula, *clause.helpers], clause.verb, [plain("by"), *subject])
    return clause
