"""Finds names by their capitals. It runs on every write, so it uses no model and one pass over the text."""

import unicodedata

import regex

MAX_NAMES = 32
MAX_NAME_LENGTH = 80

_WORD = r"(?:\p{Lu}|\p{Ll}(?=\p{Lu}))[\p{L}\p{M}\p{N}]*+(?:(?:[-&]|['’](?=\p{Lu}))[\p{L}\p{M}\p{N}]++){0,4}"
_PARTICLE = r"(?:of|de|da|del|der|van|von|bin|al)"
_CAPITALISED = regex.compile(rf"(?<![\w'’@/-]){_WORD}(?: (?:{_PARTICLE} ){{0,2}}{_WORD}){{0,5}}")

# Any word takes a capital at the start of a sentence. There it is a name only if it reads as a singular subject.
_AS_SUBJECT = regex.compile(
    r"['’]s\b|,? (?:(?:also|always|never|now|often|only|still|just|\p{Ll}{2,20}ly) )?"
    r"(?:can|cannot|will|would|must|should|did|had|went|met|got|made|took|left|won|ran|said|grew|bought|wrote|became"
    r"|(?!(?:this|his|its|us|as|yes|thanks)\b)\p{Ll}{1,20}(?:s|ed)(?:n['’]t)?)\b(?! (?:are|were|have|is)\b)"
)
_SENTENCE_ENDS = frozenset('.!?:;\n…•*->"“(')
_TITLES = ("Dr. ", "Mr. ", "Ms. ", "Mrs. ", "Prof. ", "St. ")

_NEVER_NAMES = frozenset(
    """
    a about actually after all also although always an and another any anyone anything are as ask at avoid awesome
    because before both but by bye call can check congrats cool could dear did do does dr during each even ever every
    everyone everything for from get give glad good got great had has have he hello her here hey hi his how however i
    if in is it its just keep last let life like lol look love make many maybe meet more most mr mrs ms my never next
    nice no nobody not note nothing now of oh ok okay on once one only or our please prof remember run see send she
    should since so some someone something sometimes sorry st still sure take tell thank thanks that the their then
    there these they this those to today tomorrow try until use user visit was we well were what when where which
    while who why will with would wow yeah yes yesterday you your am pm
    monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays fridays saturdays
    sundays january february march april may june july august september october november december
    """.split()  # noqa: SIM905
)


def entity_key(name: str) -> str:
    """The form under which two spellings of a name are the same entity."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def names_in(text: str) -> list[str]:
    """The first `MAX_NAMES` distinct names in the text, in order and as written."""
    names: dict[str, str] = {}
    for match in _CAPITALISED.finditer(text):
        words = match[0].split(" ")
        opens_sentence = _opens_sentence(text, match.start())
        while words and (words[0].lower() in _NEVER_NAMES or words[0].islower()):
            del words[0]
            opens_sentence = False
        while words and (words[-1] == "I" or words[-1].islower()):
            del words[-1]
        name = " ".join(words)
        if not 1 < len(name) <= MAX_NAME_LENGTH:
            continue
        if opens_sentence and name.istitle() and len(words) == 1 and not _AS_SUBJECT.match(text, match.end()):
            continue
        names.setdefault(entity_key(name), name)
        if len(names) == MAX_NAMES:
            break
    return list(names.values())


def _opens_sentence(text: str, start: int) -> bool:
    before = text[max(0, start - 8) : start]
    last = before.rstrip(" \t")[-1:]
    return not last or (last in _SENTENCE_ENDS and not before.endswith(_TITLES))
