"""How much, as an amount and a UCUM unit."""

import re
from decimal import Decimal
from typing import Optional

from clinical_ie.normalize.duration import TIME_UNITS
from clinical_ie.normalize.frequency import parse_frequency, parse_slots
from clinical_ie.normalize.numbers import NUMBER, RANGE, bounds, number
from clinical_ie.normalize.route import ROUTES, parse_route
from clinical_ie.normalize.wordings import Wordings

UNITS = Wordings(
    {
        "mg": "mgs?|milligram(?:me)?s?",
        "ug": "mcgs?|[uμ]g|γ|gammas?|microgram(?:me)?s?",
        "ng": "ng|nanogram(?:me)?s?",
        "g": "g|gms?|gram(?:me)?s?",
        "mL": "mls?|ccs?|mils?|millilit(?:er|re)s?",
        "L": "l|lit(?:er|re)s?",
        "[iU]": "iu|ui|international units?|unites? internationales?",
        "10*6.[iU]": "mui|miu",
        # UCUM's U is a unit of enzyme activity, which a unit of insulin is not.
        "[arb'U]": "u|units?|unites?",
        "meq": "meq|milliequivalents?",
        "mmol": "mmol|millimoles?",
        "%": "%|percent|per 100|pour 100",
        # Spoons and drops differ in size between countries, so they are counted and not measured.
        "{teaspoon}": "tsps?|teaspoon(?:ful)?s?|cuilleres? a cafe",
        "{tablespoon}": "tbsps?|tablespoon(?:ful)?s?|cuilleres? a soupe",
        "{drop}": "drops?|gtte?s?|gouttes?",
        "{tablet}": "tablets?|tabs?|cps?|cpr|comprimes?",
        "{pill}": "pills?|pilules?",
        "{capsule}": "capsules?|caps?|gelules?",
        "{film}": "films?",
        "{puff}": "puffs?|bouffees?|inhalations?",
        "{spray}": "sprays?|pulverisations?|pulv",
        "{pump}": "pumps?|pressions?",
        "{patch}": "patch(?:e?s)?|emplatres?",
        "{sachet}": "sachets?|packets?",
        "{suppository}": "suppositor(?:y|ies)|suppositoires?|suppos?",
        "{pessary}": "pessar(?:y|ies)|ovules?",
        "{lozenge}": "lozenges?|pastilles?",
        "{ampoule}": "amp(?:ou|u)les?",
        "{vial}": "vials?|flacons?",
        "{application}": "applications?",
        "{applicator}": "applicator(?:ful)?s?",
        "{capful}": "capfuls?",
        "{injection}": "injections?|inj",
        "{dose}": "doses?|unidoses?",
    }
)
_DIVISORS = Wordings(
    {
        "kg": "kg|kilos?|kilogram(?:me)?s?",
        "m2": "m 2",
        **{code: UNITS.wordings[code] for code in ("mL", "L", "g", "{dose}")},
        **{code: TIME_UNITS.wordings[code] for code in ("min", "h", "d", "wk")},
    }
)
_MASSES = ("mg", "ug", "g")
_UNIT = rf"(?P<unit>{UNITS.pattern})"
_DIVISOR = re.compile(rf" (?:/|per|par) (?:({NUMBER}) )?({_DIVISORS.pattern})(?= |$)")
_AMOUNT = re.compile(rf"(?:(?P<count>[1-9]\d?) x )?{RANGE}(?: {_UNIT})?(?= |$)")
_MEASURE = rf"({NUMBER}) ({UNITS.pattern})"
_PART = re.compile(rf"({NUMBER})(?: ({UNITS.pattern}))?")
_UP_TO = re.compile(rf"(?:up to|jusqu a) {_MEASURE}")
_TWO_AMOUNTS = re.compile(rf"{_MEASURE} (to|or|a|ou|-) {_MEASURE}")
_ROUTE_FIRST = re.compile(rf"(?P<route>{ROUTES.pattern})(?: (?:, )?(?P<rest>.+))?")
_ROUTE_LAST = re.compile(rf"(?P<rest>.+?) (?:, )?(?P<route>{ROUTES.pattern})")
_SLOTS = re.compile(rf"(?P<slots>{NUMBER}(?: - {NUMBER}){{2,3}}) {_UNIT}")


def parse_dose(words: str) -> Optional[dict]:
    """An amount with no unit stated gets none. The phrase may go on with a route and a frequency (`timing`)."""
    words = re.sub(r"^an? (?:entire |whole |full |single )?(?=[a-z])", "1 ", words)
    words = re.sub(r"^(\d+) (\w+) (?:and a half|et demie?)$", r"\1.5 \2", words)
    if match := _UP_TO.fullmatch(words):
        return {"amountMax": number(match[1]), "unit": UNITS[match[2]]} if number(match[1]) else None
    if match := _TWO_AMOUNTS.fullmatch(words):
        first, unit, joint, second, other_unit = match.groups()
        if UNITS[unit] == UNITS[other_unit] and number(first) < number(second):
            return _single(f"{first} {joint} {second} {unit}")
        if joint == "-":
            return _combination(words.replace("-", "/"))
    if match := _SLOTS.fullmatch(words):
        timing = parse_slots(match["slots"])
        return timing and {"unit": UNITS[match["unit"]], "timing": {"amounts": [1] * timing["frequency"], **timing}}
    if dose := _single(words) or _combination(words):
        return dose
    timing = parse_frequency(words)  # some corpora label `twice daily` as a dosage
    return {"timing": timing} if timing and "frequency" in timing else None


def _single(words: str) -> Optional[dict]:
    match = _AMOUNT.match(words)
    dose = match and bounds(match, "amount", "amountMax")
    if not match or not dose:
        return None
    unit, rest = match["unit"] and UNITS[match["unit"]], words[match.end() :]
    # 25-100 mg and 5-325 are the strengths of two ingredients.
    if match["joint"] == "-" and unit in (None, *_MASSES) and dose["amountMax"] > 3 * dose["amount"]:
        return None
    if match["count"]:
        if not unit:
            return None
        if rest:  # 3x100mg/day
            timing = parse_frequency(f"{match['count']} x{rest}") if _DIVISOR.fullmatch(rest) else None
            return timing and {**dose, "unit": unit, "timing": timing}
        return {**dose, "unit": unit, "count": int(match["count"])}
    if not unit:
        return None if rest else dose
    while divisor := _DIVISOR.match(rest):
        size, code = number(divisor[1] or "1"), _DIVISORS[divisor[2]]
        if code == "mL" and isinstance(size, float):
            size, code = number(str(Decimal(divisor[1]) * 1000)), "uL"
        if not isinstance(size, int) or size == 0 or (code == "g" and size != 1):  # a factor in UCUM is whole
            return None
        unit += f"/{code}" if size == 1 else f"/({size}.{code})"
        rest = rest[divisor.end() :]
    if not rest:
        return {**dose, "unit": unit}
    directions = _directions(rest.strip(" ,"))
    return directions and {**dose, "unit": unit, **directions}


def _directions(words: str) -> Optional[dict]:
    """What may follow an amount: a route, a frequency, or both."""
    match = _ROUTE_FIRST.fullmatch(words) or _ROUTE_LAST.fullmatch(words)
    route, rest = (parse_route(match["route"]) or {}, match["rest"]) if match else ({}, words)
    if not rest:
        return route or None
    timing = parse_frequency(rest)
    return timing and {**route, "timing": timing}


def _combination(words: str) -> Optional[dict]:
    """49/51 mg: the strength of each ingredient."""
    parts = [_PART.fullmatch(part) for part in words.split(" / ")]
    found = [(number(part[1]), part[2] and UNITS[part[2]]) for part in parts if part]
    if not 2 <= len(found) == len(parts) <= 3 or not all(amount for amount, _ in found):
        return None
    last_amount, last_unit = found[-1]
    is_fraction = found[0][0] == 1 or found[0][0] < last_amount < 10
    if is_fraction or any(unit not in (None, *_MASSES) for _, unit in found):
        return None
    if last_unit == "g" and found[0][1] not in (None, "g"):  # a cream's concentration
        return None
    if last_unit:
        return {"components": [{"amount": amount, "unit": unit or last_unit} for amount, unit in found]}
    if any(unit for _, unit in found) or last_amount in (7, 12, 24, 52):  # 5/7 is five days
        return None
    return {"components": [{"amount": amount} for amount, _ in found]}
