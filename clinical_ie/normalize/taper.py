"""Numbers the steps of a taper, so that each dose keeps its own frequency and duration."""

import re

from clinical_ie.documents.record import Mention, Record, place, turns_of

_TYPES = ("dosage", "frequency", "duration", "route", "condition")
_THEN = re.compile(r"\b(?:then|followed by|thereafter|after that|puis|ensuite|suivie?s? d[e'’])", re.IGNORECASE)
_OR = re.compile(r"\b(?:or|ou|instead|not|sorry|mean|pardon)\b", re.IGNORECASE)
_EACH = re.compile(r"\s*(?:each|apiece|chacune?|par palier)\b(?! (?:day|morning|evening|night))", re.IGNORECASE)
_REACH = 40


def number_steps(record: Record, properties: list[Mention]) -> None:
    """Sets `step` on one medication's properties, if they are a sequence of regimens.

    A step starts after a word such as `then`, or where a list of doses, each with a duration, goes on to the next.
    """
    ordered = sorted((prop for prop in properties if prop["type"] in _TYPES), key=place)
    if len(ordered) < 3 or any("step" in prop for prop in properties):
        return
    texts = [turn["text"] for turn in turns_of(record)]
    phases = [[ordered[0]]]
    for before, prop in zip(ordered, ordered[1:]):
        if _THEN.search(_gap(texts, before, prop)) and prop["type"] != "condition":
            phases.append([])
        phases[-1].append(prop)
    steps = [step for phase in phases for step in _listed(texts, phase)]
    if len(steps) < 2 or not all(_types(step) & {"dosage", "frequency"} for step in steps):
        return
    # Unless something comes to an end, `then` is as likely to be part of a story.
    if not any(prop["type"] == "duration" or _is_counted(prop) for prop in ordered):
        return
    for index, step in enumerate(steps):
        for prop in step:
            turn, _, end = place(prop)
            if not (prop["type"] == "duration" and _EACH.match(texts[turn], end)):  # `three days each` is every step's
                prop["step"] = index


def _is_counted(prop: Mention) -> bool:
    return prop["type"] == "frequency" and isinstance(prop.get("value"), dict) and "count" in prop["value"]


def _types(properties: list[Mention]) -> set[str]:
    return {prop["type"] for prop in properties}


def _gap(texts: list[str], before: Mention, prop: Mention) -> str:
    """The last words before a property, back to the one before it at most."""
    turn, start, _ = place(prop)
    return texts[turn][max(start - _REACH, before["end"] if place(before)[0] == turn else 0) : start]


def _listed(texts: list[str], phase: list[Mention]) -> list[list[Mention]]:
    """Splits `40 mg x3 days, 20 mg x3 days`. Alternatives, corrections and repetitions stay whole."""
    steps, seen = [[phase[0]]], {phase[0]["type"]}
    for before, prop in zip(phase, phase[1:]):
        if prop["type"] in ("dosage", "duration") and {"dosage", "duration"} <= seen:
            gap = _gap(texts, before, prop)
            if place(before)[0] != place(prop)[0] or len(gap) == _REACH or _OR.search(gap):
                return [phase]
            steps.append([])
            seen = set()
        steps[-1].append(prop)
        seen.add(prop["type"])
    doses = [[prop.get("value") or prop["text"] for prop in step if prop["type"] != "duration"] for step in steps]
    complete = all({"dosage", "duration"} <= _types(step) for step in steps)
    return steps if complete and all(one != other for one, other in zip(doses, doses[1:])) else [phase]
