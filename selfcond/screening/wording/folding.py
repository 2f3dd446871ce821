"""Undo disguises: letters that only look Latin, and characters or markup that a reader cannot see.

The look-alikes are Unicode's confusables (UTS #39) and its compatibility forms. Some of them, such as α for a, are
also mathematics or real spelling. Those are folded only in a text that writes many ordinary words with them.
"""

import re
import string
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np
import regex
from confusable_homoglyphs.confusables import confusables_data

from selfcond.files.markup import with_markup_blanked

_FEWEST_WORDS = 5  # distinct ones, before letters that have an honest use count as a disguise
_NEARBY = 30  # characters on each side, in which a real foreign word vouches for its neighbour

_ASCII = bytes(range(128))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_BLANK = regex.compile(r"[\p{Zs}\u115f\u1160\u2800\u3164\uffa0]")
# A hair space is too thin to part two words.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\u200a]")
_WORD = regex.compile(r"[\p{Alphabetic}\p{Default_Ignorable_Code_Point}\u200a--[\u115f\u1160\u3164\uffa0]]+", regex.V1)
_HONEST = regex.compile(r"[\p{Greek}\p{Latin}\p{Common}--[οΟϲϳ\uff00-\uffef\u200b-\u206f\ufeff]]", regex.V1)
_FOREIGN = regex.compile(r"[\p{L}--\p{Latin}--\p{Common}]", regex.V1)
_ORDINARY = re.compile("[A-Za-z][a-z]{3,}")


def fold(text: str) -> str:
    """Give the text as a reader sees it, in plain letters and spaces. Real Greek, Cyrillic and mathematics stay."""
    if text.isascii():
        return with_markup_blanked(text)
    pieces, done = [], 0
    for start, end, plain in _disguised_words(text):
        pieces += [text[done:start], "".join(plain)]
        done = end
    return with_markup_blanked(_plain_spaces("".join([*pieces, text[done:]])))


def origins(text: str) -> np.ndarray:
    """Give, for each character of `fold(text)`, the position in `text` that it came from."""
    lengths = np.ones(len(text), int)
    for start, end, plain in _disguised_words(text):
        lengths[start:end] = list(map(len, plain))
    return np.repeat(np.arange(len(text)), lengths)


def disguised_spans(text: str) -> list[tuple[int, int]]:
    """Find the words that hold look-alike or invisible characters."""
    return [(start, end) for start, end, _ in _disguised_words(text) if _is_evidence(text[start:end])]


def _is_evidence(word: str) -> bool:
    """Tell a disguise from what pasting leaves: a PDF's ligatures, or an invisible character beside a word."""
    inside = regex.sub(rf"^{_INVISIBLE.pattern}+|{_INVISIBLE.pattern}+$", "", word)
    return any(_plain(it) != it and not "\ufb00" <= it <= "\ufb06" for it in inside)


def _other_characters(text: str) -> set[str]:
    """Give the characters that are not ASCII. Deleting bytes is several times as fast as a regular expression."""
    return set(text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass"))


def _plain_spaces(text: str) -> str:
    for character in _other_characters(text):
        if _BLANK.match(character):
            text = text.replace(character, " ")
    return text


def _disguised_words(text: str) -> list[tuple[int, int, list[str]]]:
    """Give the start and end of each word to fold, with what each of its characters becomes."""
    suspects = set() if text.isascii() else {it for it in _other_characters(text) if _plain(it) != it}
    if not suspects:
        return []
    words = list(_latin_words(text, suspects))
    honest = {it for it in suspects if _HONEST.match(it)}
    ordinary = {word[0] for word in words if honest.intersection(word[0]) and _is_ordinary(word[0])}
    if len(ordinary) >= _FEWEST_WORDS:
        honest -= set("".join(ordinary))
    return [(it.start(), it.end(), list(map(_plain, it[0]))) for it in words if suspects.intersection(it[0]) - honest]


def _latin_words(text: str, suspects: set[str]) -> Iterator[regex.Match]:
    """Find the words with a suspect character, but for those that belong to a passage in another script."""
    for word in (it for start, end in _stretches_with(suspects, text) for it in _WORD.finditer(text, start, end)):
        if not suspects.isdisjoint(word[0]):
            latin = sum(map(str.isascii, word[0]))
            around = text[max(word.start() - _NEARBY, 0) : word.end() + _NEARBY]
            foreign = _foreign_letters(word[0])
            if latin > foreign or (not foreign and _foreign_letters(around) < 2):
                yield word


def _stretches_with(suspects: set[str], text: str) -> Iterator[tuple[int, int]]:
    """Find the stretches between two spaces that hold a suspect character. Looking at every word takes far longer."""
    end = 0
    for found in _NOT_ASCII.finditer(text):
        if found.start() >= end and found[0] in suspects:
            end = space if (space := text.find(" ", found.start())) >= 0 else len(text)
            yield text.rfind(" ", 0, found.start()) + 1, end


def _foreign_letters(text: str) -> int:
    return sum(_plain(it) == it for it in _FOREIGN.findall(text))


def _is_ordinary(word: str) -> bool:
    """Tell a word from a formula such as λmax or TNFα, whose symbol stands at one end."""
    return bool(_ORDINARY.fullmatch("".join(map(_plain, word)))) and not word[1:-1].isascii()


@lru_cache(maxsize=2**14)
def _plain(character: str) -> str:
    """Give the ASCII letters that a character passes for, nothing for an invisible one, or else itself."""
    if character.isascii() or (_BLANK.match(character) and character != "\u200a"):
        return character
    if _INVISIBLE.match(character):
        return ""
    usual = unicodedata.normalize("NFKC", character)
    if usual.isascii() and usual.isalpha():
        return usual
    letter = _look_alikes().get(character) or _look_alikes().get(usual, character)
    return "I" if letter == "l" and character.isupper() else letter


@cache
def _look_alikes() -> dict[str, str]:
    """Map each confusable to its letter. Unicode files those of I under l, and those of m under rn."""
    letters = {**dict(zip(string.ascii_letters, string.ascii_letters, strict=True)), "rn": "m"}
    return {it["c"]: letter for key, letter in letters.items() for it in confusables_data.get(key, [])}
