"""Rewrites an English or French phrase as lower-case tokens, one space apart, with its numbers in digits."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from typing import Optional

from text_to_num import text2num

from clinical_ie.documents.words import normal_form

NUMBER = r"\d+(?:\.\d+)?"
RANGE = rf"(?:between |entre |de )?(?P<low>{NUMBER})(?: (?P<joint>-|to|or|a|ou|(?:and|et)(?= \d)) (?P<high>{NUMBER}))?"
NOT_UNDERSTOOD = "?"

_SPELLED = "mg mcg ml cc iu iv im po bd bid tid tds qid qds qd qhs prn"
_CLEANING = [
    (r"[\u2010-\u2015\u2212]", "-"),
    ("×", "x"),
    ("⁄", "/"),
    (r",?\s*\b(?:uh|um|uhm|euh)\b\s*,?", " "),
    (r"(?<=[a-z]) \. (?=[a-z]{3})", " point "),  # a transcriber's `two . five`
    (r"(?<=[a-z])\.(?=[a-z]\b)", ""),  # b.i.d.
    (r"(?<=[a-z])\.|(?<=[a-z\d])-(?=[a-z])|'", " "),
    (r"\s+", " "),
    (r"\b(?:" + "|".join(" ".join(word) for word in _SPELLED.split()) + r")\b", lambda m: m[0].replace(" ", "")),
    # 50 000 is one number, but 2 500 mg may be two tablets.
    (r"(?<![\d.,])\d{1,3}(?:(?: 000)+| \d{3}(?= ?(?:ui|unites)\b))(?!\d)", lambda m: m[0].replace(" ", "")),
    (r"\ba (?=hundred|thousand)", "one "),
    (r"\b(hundred|thousand) and\b", r"\1_and"),
    (r"\b(vingt|[a-z]+ante|trente) et (?=une?\b|onze)", r"\1_et "),
]
_PART = r"(?:(?:of |d )?(?:an?|1) |de |of )?"
_FRACTIONS = [
    (r"(?<![\d.])(\d+) (?:and (?:a|1) half|et demie?|(?:and )?1 / 2)\b", r"\1.5"),
    (rf"(?<!and )(?<!and a )(?<!et )\b(?:(?:a|1) )?(?:half|demie?)(?: |$){_PART}", "0.5 "),
    (rf"\b3 (?:quarters|quarts)(?: |$){_PART}", "0.75 "),
    (rf"\b(?:a|1) (?:quarter|quart)(?: |$){_PART}", "0.25 "),
    (r"(?<![\d.])(?<!/ )([13]) / ([24])\b(?! /)(?: of an?| of| de)?", lambda m: _fraction(m)),
    (rf"({NUMBER}) (millions?|k)\b", lambda m: f"{Decimal(m[1]) * (1000 if m[2] == 'k' else 1_000_000):f}"),
]
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|\.\d+|[^\W\d]+|\S")


def plain(text: str, decimal_mark: Optional[str] = None, short_hundreds: bool = False) -> str:
    """`Two and a half M.G.` becomes `2.5 mg`. A number that could be read in two ways becomes `?`.

    `decimal_mark` settles `1,500`. With `short_hundreds`, `seven fifty` is 750.
    """
    if re.search(r"\d[⁰¹²³⁴-⁹]", text):
        return NOT_UNDERSTOOD
    text = normal_form(re.sub("[¼-¾⅐-⅞]", lambda m: " " + unicodedata.normalize("NFKD", m[0]), text))
    tokens = []
    for spoken, run in groupby(_TOKEN.findall(_rewritten(text, _CLEANING)), _is_number_word):
        if spoken:
            tokens.append(_spoken(list(run), short_hundreds))
        else:
            tokens += [_written(token, decimal_mark) if token[-1].isdigit() else token for token in run]
    return _rewritten(" ".join(tokens), _FRACTIONS).strip(" ,.;()")


def number(digits: str) -> float:
    """An int where the number is whole, so that JSON shows 20 and not 20.0."""
    value = float(digits)
    return int(value) if value.is_integer() else value


def bounds(match: re.Match, low: str, high: str) -> Optional[dict]:
    """What `RANGE` matched, under the keys `low` and `high`. None for zero, or for a range that does not rise."""
    values = [number(digits) for digits in match.group("low", "high") if digits]
    if not 0 < values[0] <= values[-1] < 1e9 or values[1:] == values[:1]:
        return None
    if values[-1] >= 50 * values[0]:  # `two to three hundred` does not start at 2
        return None
    if match["joint"] in ("and", "et") and not re.search(r"\b(?:between|entre) ", match[0]):
        return None
    return dict(zip((low, high), values))


def _rewritten(text: str, rules: list) -> str:
    for pattern, replacement in rules:
        text = _compiled(pattern).sub(replacement, text)
    return text


_compiled = lru_cache(maxsize=None)(re.compile)


def _fraction(match: re.Match) -> str:
    value = int(match[1]) / int(match[2])
    return str(value) if value < 1 else NOT_UNDERSTOOD


def _written(token: str, decimal_mark: Optional[str]) -> str:
    if re.fullmatch(r"0\d+", token):  # 05 mg has lost its point, or is a time
        return NOT_UNDERSTOOD
    if re.fullmatch(r"[1-9]\d{0,2}(?:,000|(?:,\d{3}){2,}|,\d{3}\.\d+)", token):
        return token.replace(",", "")
    if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3}|\.\d\d0)", token):  # thousands in one language, decimals in the other
        if decimal_mark is None or token.endswith(".000"):
            return NOT_UNDERSTOOD
        return token.replace(",", ".") if decimal_mark in token else re.sub("[.,]", "", token)
    token = ("0" + token if token[0] == "." else token).replace(",", ".")
    return token if re.fullmatch(NUMBER, token) else NOT_UNDERSTOOD


@lru_cache(maxsize=1 << 14)
def _is_number_word(word: str) -> bool:
    # The library also takes plurals (`hundreds`, and `os` for zeros), and the `mil` of old French dates.
    is_plural = word.endswith("s") and word not in ("trois", "vingts", "cents")
    if is_plural or word in ("o", "mil", "million") or not word[0].isalpha():
        return False
    return word in ("point", "virgule") or _whole((word.partition("_")[0],)) is not None


@lru_cache(maxsize=1 << 12)
def _whole(words: tuple[str, ...]) -> Optional[int]:
    if words[:1] == ("zero",):
        return 0 if len(words) == 1 else None
    for language in ("en", "fr"):
        try:
            return text2num(" ".join(words).replace("_", " "), language)
        except ValueError:
            continue
    return None


def _spoken(words: list[str], short_hundreds: bool) -> str:
    for mark in ("point", "virgule"):
        if mark in words:
            at = words.index(mark)
            whole, decimals = _whole(tuple(words[:at]) or ("zero",)), _decimals(words[at + 1 :])
            return f"{whole}.{decimals}" if whole is not None and decimals else NOT_UNDERSTOOD
    whole = _whole(tuple(words))
    if whole is None and short_hundreds and len(words) > 1:
        hundreds, rest = _whole(tuple(words[:1])) or 0, _whole(tuple(words[1:])) or 0
        if 1 <= hundreds <= 9 and 20 <= rest <= 99:  # `five ten` is a range
            whole = 100 * hundreds + rest
    return NOT_UNDERSTOOD if whole is None else str(whole)


def _decimals(words: list[str]) -> Optional[str]:
    """`one two five` and `one twenty five` are both 125."""
    digits = ""
    for at, word in enumerate(words):
        rest, digit = _whole(tuple(words[at:])), _whole((word,))
        if rest is not None:
            return f"{digits}{rest}" if rest < 1000 else None
        if digit is None or digit > 9:
            break
        digits += str(digit)
    return None
