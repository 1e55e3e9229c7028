"""How often, as the `repeat` of a FHIR Timing."""

import re
from typing import Any, Optional

from clinical_ie.normalize.as_needed import AS_NEEDED
from clinical_ie.normalize.duration import TIME_UNITS, counted
from clinical_ie.normalize.numbers import NUMBER, RANGE, bounds, number
from clinical_ie.normalize.wordings import Wordings

# Each of these is first put into the few forms that the grammar reads.
_PARAPHRASES: list[tuple[str, Any]] = [
    (r"1 in (?:the )?morning and 1 at night|once in the morning and once at night", "bid morning night"),
    (r"bid|bd|biquotidien(?:ne)?", "2 x a day"),
    (r"tid|tds", "3 x a day"),
    (r"qid|qds", "4 x a day"),
    (r"qd|od|everyday", "every day"),
    (r"qod|eod|(?:on )?alt(?:ernate)? days", "every 2 days"),
    (r"q ?am|om", "every morning"),
    (r"q ?pm", "every evening"),
    (r"q ?hs", "every bedtime"),
    (r"(?<!twice )(?<!once )(?<!times )nightly", "every night"),
    (r"tiw", "3 x a week"),
    (r"qh", "every hour"),
    (r"qw|qwk|qweek", "every week"),
    (r"fortnightly|every fortnight", "every 2 weeks"),
    (r"quarterly|trimestriel(?:le)?", "every 3 months"),
    (r"semestriel(?:le)?", "every 6 months"),
    (r"stat|(?:a )?single dose|1 off(?: dose)?|(?:dose|prise) unique|1 dose", "1 x"),
    (r"once(?: only)?", "1 x"),
    (r"twice", "2 x"),
    (r"thrice", "3 x"),
    (r"bed time", "bedtime"),
    (r"times?|fois|prises?|doses?|episodes?", "x"),
    (r"(morning|night|dinner|lunch) x", r"\1"),
    (r"each|q|chaque|tou(?:te)?s les|every single|every ,", "every"),
    (r"every (?:other|second)", "every 2"),
    (r"1 (jour|semaine|mois) sur 2", r"every 2 \1"),
    (r"1 (matin|soir) sur 2", r"every 2 days \1"),
    (r"up ?to|no more than|at most|max(?:imum)?|jusqu a|au maximum|pas plus de?", "max"),
    (r"^(.+?) (?:au )?max$", r"max \1"),
    (r"^max every", "max 1 x every"),
    (r"^(.+) only$", r"\1"),
    (r"1 x or 2 x", "1 or 2 x"),
    (rf"^(max )?x ({NUMBER}(?: (?:-|a) {NUMBER})?)", r"\1\2 x"),
    (r"^1(?= (?:a|per|par|/) | daily)", "1 x"),
    (r"(\d+) (?:days|jours) (a week|per week|par semaine|/ week)", r"\1 x \2"),
    (r"(\d+) nights (a week|per week)", r"\1 x \2 night"),
    (r"x (?:a night|per night|nightly|par nuit)|^1 x at night", lambda m: m[0][: m[0].index("x")] + "x a day night"),
    (r"every 2 (night|morning|evening)", r"every 2 days \1"),
]
_REWRITES = [(re.compile(rf"\b(?:{pattern})(?!\w)"), replacement) for pattern, replacement in _PARAPHRASES]
_ADVERBS = Wordings(
    {
        "h": "hourly|hrly",
        "d": "daily|quotidien(?:ne(?:ment)?)?",
        "wk": "weekly|hebdo(?:madaire)?",
        "mo": "monthly|mensuel(?:le)?",
        "a": "yearly|annually|annuel(?:le)?",
    }
)
_MEALS = {
    "": "meals?|food|feeds?|repas|eating|(?:you|i) eat",
    "M": "breakfast|petit dejeuner",
    "D": "lunch|dejeuner",
    "V": "dinner|supper|diner|evening meal",
}
_RELATIONS = {"AC": "before|prior to|avant", "PC": "after|apres", "C": "with|at|au|aux|a|pendant|avec"}
_WHEN = Wordings(
    {
        "MORN.early": "early morning",
        "MORN": "(?:first thing in the )?mornings?|matins?|mane|am",
        "NOON": "noon|midday|midi",
        "AFT": "afternoons?|apres midi",
        "EVE": "evenings?|soirs?|pm",
        "HS": "bedtime|before (?:bed(?:time)?|(?:you go|i go|going) to bed|sleep)|hs|coucher",
        "NIGHT": "nighttime|(?:middle of the )?nights?|overnight|nocte|nuits?",
        "WAKE": "waking(?: up)?|reveil",
        **{
            relation + meal: f"(?:{before}) (?:every |the |le |les |a )?(?:{noun})"
            + (f"|{relation.lower()}" if not meal and relation != "C" else "")
            for relation, before in _RELATIONS.items()
            for meal, noun in _MEALS.items()
        },
    }
)
_DAYS = Wordings(
    {
        "mon": "mondays?|mon|lundis?",
        "tue": "tuesdays?|tues?|mardis?",
        "wed": "wednesdays?|wed|mercredis?",
        "thu": "thursdays?|thu(?:rs)?|jeudis?",
        "fri": "fridays?|fri|vendredis?",
        "sat": "saturdays?|sat|samedis?",
        "sun": "sundays?|sun|dimanches?",
        "mon tue wed thu fri": "weekdays",
        "sat sun": "weekends",
    }
)
_DAY_PARTS = {"MORN", "MORN.early", "NOON", "AFT", "EVE", "NIGHT", "HS"}
_UNIT = rf"(?P<unit>{TIME_UNITS.pattern})"
_EACH = r"(?:an?(?! \d)|per|par|/|every|in|sur|en|over)"
_PER = rf"(?:{_EACH} (?:(?P<period>{NUMBER}) )?{_UNIT}|(?P<adverb>{_ADVERBS.pattern}))"
_TIMES_PER = re.compile(rf"(?P<max>max )?{RANGE} x {_PER}(?: |$)")
_EVERY = re.compile(rf"every (?:{RANGE} )?(?:{_UNIT}|(?P<adverb>hourly))(?: |$)")
_N_HOURLY = re.compile(rf"{RANGE} (?P<adverb>{_ADVERBS.pattern})(?: |$)")
_PER_ALONE = re.compile(rf"{_PER}(?: |$)")
_TIMES = re.compile(rf"{RANGE} x(?: (?:earlier )?today| yesterday| last night| this (?:morning|week|month))?")
_SLOTS = re.compile(rf"{NUMBER}(?: - {NUMBER}){{2,3}}")
_MOMENT = re.compile(
    r"(?:(?:and|et|,|/|&|\+) )*(?P<every>every )?(?:(?:(?:in|during|throughout) the|in|at|on|le|la|les|au|a|l) )??"
    rf"(?:(?P<when>{_WHEN.pattern})|(?P<day>{_DAYS.pattern})|"
    r"(?P<hour>1[0-2]|[1-9]) (?P<half>am|pm)|(?P<clock>1?\d|2[0-3]) h)(?: |$)"
)
_WITH_NEED = re.compile(rf"(?:(.+?) (?:, )?)?{AS_NEEDED}(?: for [a-z]+)?")


def parse_frequency(words: str) -> Optional[dict]:
    """`per day` has a period and no frequency: it does not say into how many doses the day's amount is split."""
    if match := _WITH_NEED.fullmatch(words):
        repeat = parse_frequency(match[1]) if match[1] else {}
        return None if repeat is None else {**repeat, "asNeeded": True}
    if _SLOTS.fullmatch(words):
        slots = [number(slot) for slot in words.split(" - ")]
        return None if min(slots) > 0 and max(slots) > 6 else parse_slots(words)  # 8-12-18 may be hours, or a date
    if re.fullmatch(rf"x {NUMBER}", words):  # twice in all in an English note, but twice a day in a French one
        return None
    for pattern, replacement in _REWRITES:
        words = pattern.sub(replacement, words)
    if match := _TIMES.fullmatch(words):
        return counted(match)
    rate, rest = _rate(words)
    moments = _moments(rest, has_rate=bool(rate))
    if rate is None or moments is None:
        return None
    most = rate.get("frequencyMax") or rate.get("frequency", 0)
    listed = moments.get({"d": "when", "wk": "dayOfWeek"}.get(rate.get("periodUnit", ""), ""), ())
    if rate and moments and (not most or len(listed) > most or re.match(r"(?:, )?(?:and|et|&|\+) ", rest)):
        return None  # `an hour before bed`; `daily, morning and night`; `tid and at bedtime`
    return {**rate, **moments} or None


def parse_slots(words: str) -> Optional[dict]:
    """`1-0-1` is morning, noon and evening; a fourth figure is bedtime. `amounts` is there unless each is 1."""
    taken = {when: number(n) for when, n in zip(("MORN", "NOON", "EVE", "HS"), words.split(" - ")) if number(n)}
    if not taken:
        return None
    amounts = {} if set(taken.values()) == {1} else {"amounts": list(taken.values())}
    return {"frequency": len(taken), "period": 1, "periodUnit": "d", "when": list(taken), **amounts}


def _rate(words: str) -> tuple[Optional[dict], str]:
    """The frequency and period that the words start with (None if they make no sense), and the other words."""
    times: Optional[dict] = {"frequency": 1}
    if match := _TIMES_PER.match(words):
        times = counted(match, "frequency")
        if times and match["max"]:
            times = {"frequencyMax": max(times.values())}
        period = _period(match)
    elif match := _EVERY.match(words) or _N_HOURLY.match(words):
        period = bounds(match, "period", "periodMax") if match["low"] else {"period": 1}
        adverb = match["adverb"] and _ADVERBS[match["adverb"]]
        # `2 daily` counts tablets, and `2 weekly` may.
        if period and adverb and adverb != "h" and (adverb == "d" or period["period"] < 3):
            period = None
    elif match := _PER_ALONE.match(words):
        period = _period(match)
        is_interval = match["period"] and TIME_UNITS[match["unit"]] == "h" and number(match["period"]) < 24
        if match["period"] and not words.startswith(("/", "par", "per")) and match["period"] != "24":
            period = None  # `over 2 hours` is the length of an infusion
        times = times if match["adverb"] or is_interval else {}
    else:
        return {}, words
    unit = _ADVERBS[match["adverb"]] if match["adverb"] else TIME_UNITS[match["unit"]]
    rate = None if times is None or period is None else {**times, **period, "periodUnit": unit}
    return rate, words[match.end() :]


def _period(match: re.Match) -> Optional[dict]:
    period = number(match["period"] or "1")
    return {"period": period} if period else None


def _moments(words: str, has_rate: bool) -> Optional[dict]:
    """Times of day and days of the week, if the words are nothing else."""
    found: dict[str, list[str]] = {"when": [], "dayOfWeek": [], "timeOfDay": []}
    at, every = 0, False
    while at < len(words):
        match = _MOMENT.match(words, at)
        if not match or (match["clock"] and not words.startswith("a ")):  # without `à`, 8 h is a length of time
            return None
        at, every = match.end(), every or bool(match["every"])
        if match["when"]:
            found["when"].append(_WHEN[match["when"]])
        elif match["day"]:
            found["dayOfWeek"] += _DAYS[match["day"]].split()
        else:
            hour = int(match["clock"] or int(match["hour"]) % 12 + 12 * (match["half"] == "pm"))
            found["timeOfDay"].append(f"{hour:02}:00:00")
    if found["timeOfDay"] and found["when"] == ["NOON"]:
        found["when"], found["timeOfDay"] = [], sorted([*found["timeOfDay"], "12:00:00"])
    if found["when"] and found["timeOfDay"]:  # FHIR allows only one of them
        return None
    # `Every night before bed` and `in the morning with breakfast` name one time twice.
    if len(found["when"]) > 1 and not re.search(r"\b(?:and|et)\b|[,/&+]", words):
        if found["when"] == ["NIGHT", "HS"]:
            found["when"] = ["HS"]
        elif not set(found["when"]) <= _DAY_PARTS:
            return None
    moments: dict = {key: list(dict.fromkeys(values)) for key, values in found.items() if values}
    if every and not has_rate and not found["dayOfWeek"] and set(found["when"]) <= _DAY_PARTS:
        return {"frequency": len(found["when"] or found["timeOfDay"]), "period": 1, "periodUnit": "d", **moments}
    return moments
