"""The keyword terms of a text: what BM25 counts, and what "shares a word" means."""

import unicodedata
from itertools import pairwise

import regex
import Stemmer

from memoranda_memory.text.irregular import BASE_FORMS
from memoranda_memory.text.stop_words import STOP_CHARACTERS, STOP_WORDS

# Scripts that put no space between words, and Korean, which glues its particles on.
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{M}]]"
_SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
_TOKEN = regex.compile(rf"({_UNSPACED}+)|([[\p{{L}}\p{{N}}]--{_UNSPACED}]{_SPACED}*(?:'{_SPACED}+)?)", regex.V1)
_GRAPHEME = regex.compile(r"\X")
_HAN = regex.compile(r"\p{Han}")
# Marks that writers leave out at will. Indic vowel signs are not among them.
_OPTIONAL_MARKS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u0640]")
_TURKISH_LETTER = regex.compile("[ığş]")
_STEMMER_OF_SCRIPT = {
    "ARABIC": Stemmer.Stemmer("arabic"),
    "ARMENIAN": Stemmer.Stemmer("armenian"),
    "CYRILLIC": Stemmer.Stemmer("russian"),
    "DEVANAGARI": Stemmer.Stemmer("hindi"),
    "GREEK": Stemmer.Stemmer("greek"),
    "TAMIL": Stemmer.Stemmer("tamil"),
}
_ENGLISH = Stemmer.Stemmer("english")
_TURKISH = Stemmer.Stemmer("turkish")


def terms(text: str) -> list[str]:
    """The text's words in order, with repeats: case and accents folded, stemmed, stop words left out."""
    found: list[str] = []
    for unspaced, word in _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold().replace("’", "'")):
        found += _character_pairs(unspaced) if unspaced else _stems(word)
    return found


def _stems(word: str) -> list[str]:
    root = word.partition("'")[0]
    if word in STOP_WORDS or root in STOP_WORDS:
        return []
    if root.isascii():
        return [_ENGLISH.stemWord(BASE_FORMS.get(root, root))]
    if stemmer := _STEMMER_OF_SCRIPT.get(unicodedata.name(root[0], "").partition(" ")[0]):
        return [_fold(stemmer.stemWord(root))]
    # The first form matches the word typed without its accents; the second, its Turkish inflections.
    forms = [_ENGLISH.stemWord(_fold(root))]
    if _TURKISH_LETTER.search(root):
        forms.append(_fold(_TURKISH.stemWord(root)))
    return list(dict.fromkeys(forms))


def _fold(word: str) -> str:
    return _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word)).replace("ı", "i")


def _character_pairs(run: str) -> list[str]:
    """Overlapping pairs stand in for words; a Chinese character is often a word by itself."""
    characters: list[str] = _GRAPHEME.findall(run)
    singles = [character for character in characters if len(characters) == 1 or _HAN.match(character)]
    pairs = [first + second for first, second in pairwise(characters)]
    return [term for term in singles + pairs if not STOP_CHARACTERS.issuperset(term)]
