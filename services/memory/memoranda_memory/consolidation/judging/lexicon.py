"""The word lists of english.toml, in the forms that the judge looks up."""

import tomllib
from functools import lru_cache
from importlib.resources import files

import Stemmer

_LISTS = tomllib.loads(files(__package__).joinpath("english.toml").read_text(encoding="utf-8"))
_GRAMMAR, _VERBS, _NOUNS, _NUMBERS = (_LISTS[part] for part in ("grammar", "verbs", "nouns", "numbers"))
_STEMMER = Stemmer.Stemmer("english", 0)

IRREGULAR_PAST: dict[str, str] = _VERBS["irregular"]


def _first_of_each(groups: list[str]) -> dict[str, str]:
    stemmed = [_STEMMER.stemWords(group.split()) for group in groups]
    return {word: first for first, *others in stemmed for word in others}


_SYNONYMS = _first_of_each(_LISTS["meaning"]["synonyms"])
OPPOSITES = _first_of_each(_LISTS["meaning"]["opposites"])


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    root: str = _STEMMER.stemWord(IRREGULAR_PAST.get(word, word))
    return _SYNONYMS.get(root, root)


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


COPULAS = frozenset(_GRAMMAR["copulas"].split())
AUXILIARIES = frozenset(_GRAMMAR["auxiliaries"].split()) | COPULAS
DETERMINERS = frozenset(_GRAMMAR["determiners"].split())
PRONOUNS = frozenset(_GRAMMAR["pronouns"].split())
PREPOSITIONS = frozenset(_GRAMMAR["prepositions"].split())
SILENT = frozenset(_GRAMMAR["silent"].split())
CONJUNCTIONS = frozenset(_GRAMMAR["conjunctions"].split())
NEGATIONS = frozenset(_GRAMMAR["negations"].split())
HEDGES = frozenset(_GRAMMAR["hedges"].split())
POINTING = frozenset(_GRAMMAR["pointing"].split())
RELATIVE_DAYS = frozenset(_GRAMMAR["relative_days"].split())
FUNCTION_WORDS = AUXILIARIES | DETERMINERS | PRONOUNS | PREPOSITIONS | SILENT | CONJUNCTIONS | NEGATIONS
BEFORE_AMOUNTS = FUNCTION_WORDS.union(_GRAMMAR["approximations"].split())

ONE_VALUE = frozenset(
    (verb, preposition)
    for prepositions, verbs in _VERBS["one_value"].items()
    for preposition in prepositions.split()
    for verb in stems(verbs)
)
MANY_VALUES = stems(_VERBS["classes"]["many_values"])
COUNTING = stems(_VERBS["classes"]["counting"])
SCHEDULING = stems(_VERBS["classes"]["scheduling"])
ONCE = stems(_VERBS["classes"]["once"])
CHANGING = stems(_VERBS["classes"]["changing"])
ROLES = stems(_VERBS["classes"]["roles"])
PLAIN = stems(_VERBS["classes"]["plain"])
VERBS = stems(" ".join([*_VERBS["one_value"].values(), *_VERBS["classes"].values()])) | OPPOSITES.keys()

ATTRIBUTES = stems(_NOUNS["attributes"])
OFFICES = stems(_NOUNS["offices"])
SEVERAL = stems(_NOUNS["several"])

NUMBER_WORDS = {word: value for value, word in enumerate(_NUMBERS["words"].split())} | {
    word: 10 * value for value, word in enumerate(_NUMBERS["tens"].split(), start=2)
}
ORDINALS = {word: value for value, word in enumerate(_NUMBERS["ordinals"].split(), start=1)}
WEEKDAYS = stems(_NUMBERS["weekdays"])
MONTHS = {form: month for month in _NUMBERS["months"].split() for form in (month, month[:3])}
MULTIPLIERS: dict[str, float] = _NUMBERS["multipliers"]
SECONDS = {unit: float(size) for units, size in _NUMBERS["seconds"].items() for unit in stems(units)}
BYTES = {unit: float(size) for units, size in _NUMBERS["bytes"].items() for unit in stems(units)}

CLOSED, KINDS, RIVALS = (
    {word: name for name, words in _LISTS["alternatives"][part].items() for word in words.split()}
    for part in ("closed", "kinds", "rivals")
)
