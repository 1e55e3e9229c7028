"""Splits text into words and sentences, and gives the form of a word that features and terminologies compare."""

import re
import unicodedata
import zlib
from functools import lru_cache

_INVISIBLE = "\u00ad\u200b-\u200f\u2060\ufeff"
_LETTERS = r"[^\W\d_]+"
WORD = re.compile(
    rf"{_LETTERS}(?:[\u0300-\u036f]+(?:{_LETTERS})?|[{_INVISIBLE}]+{_LETTERS})*"  # with accents typed apart
    r"|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+"  # 0.5 and .5 stay whole, and insulin10units is three words
    r"|['’](?i:s|t|m|d|ll|re|ve)\b"
    rf"|[^\s{_INVISIBLE}]"
)
_ABBREVIATIONS = "dr|mr|mrs|ms|st|vs|approx|tab|tabs|cap|caps|cp|cpr|inj"
_SENTENCE_END = re.compile(
    r"[\r\n\u2028\u2029]+"
    rf"|(?P<abbreviation>\b(?:(?:[^\W\d_]\.){{2,6}}|(?i:{_ABBREVIATIONS})\.)|^[ \t]{{0,8}}\d{{1,2}}\.)"
    r"|[.?!](?=\s)",
    re.MULTILINE,
)
_NOT_COMPARED = re.compile(f"[\u0300-\u036f{_INVISIBLE}]")


def sentence_ends(text: str) -> list[int]:
    """Offsets at which a sentence or line ends. The stops in `p.o. b.i.d.`, `0.5 mg` and `1. Aspirin` end none."""
    return [match.end() for match in _SENTENCE_END.finditer(text) if not match["abbreviation"]]


@lru_cache(maxsize=1 << 16)
def normal_form(word: str) -> str:
    """The word without case, accents or typographic variants."""
    return _NOT_COMPARED.sub("", unicodedata.normalize("NFKD", word.replace("’", "'")).casefold())


def stable_hash(text: str) -> int:
    """The same in every process and release, unlike `hash`: archives depend on it."""
    return zlib.crc32(text.encode("utf-8", "surrogatepass"))


@lru_cache(maxsize=1 << 16)
def stem_hash(word: str) -> int:
    """Equal for words that start alike, such as `knee` and `Knees`."""
    return stable_hash(normal_form(word)[:4])
