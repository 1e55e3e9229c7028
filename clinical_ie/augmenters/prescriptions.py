"""Augmenters for ways of writing a prescription that small corpora hold too few of."""

import random

from clinical_ie.augmenters.augmenter import Augmenter
from clinical_ie.documents.editing import replace_spans
from clinical_ie.documents.record import Mention, Place, Record, mention_at, mentions_of, place, turns_of

_ABBREVIATIONS = {"po", "iv", "im", "sc", "sl", "pr", "od", "qd", "bd", "bid", "tid", "tds", "qid", "qds", "qhs", "prn"}


@Augmenter.register("dot_abbreviations")
class DotAbbreviations(Augmenter):
    """Writes the properties `PO` and `bid` as `p.o.` and `b.i.d.`, unless a full stop follows."""

    def __init__(self, probability: float = 0.25) -> None:
        super().__init__(probability)

    def change(self, record: Record) -> Record:
        replacements = {}
        for mention in mentions_of(record):
            turn, _, end = place(mention)
            if mention["text"].lower() in _ABBREVIATIONS and turns_of(record)[turn]["text"][end : end + 1] != ".":
                replacements[place(mention)] = ".".join(mention["text"].lower()) + "."
        return replace_spans(record, replacements)


@Augmenter.register("pair_drugs")
class PairDrugs(Augmenter):
    """
    Joins one drug with a second, read earlier, by the `conjunction`, and lets the two share its properties. A dose is
    not shared, so the drug must have none, or just one directly after its name, which is taken out.
    """

    def __init__(self, conjunction: str = "and", probability: float = 0.2) -> None:
        super().__init__(probability)
        self._conjunction = conjunction
        self._names: dict[object, dict[str, None]] = {}

    def change(self, record: Record) -> Record:
        drugs = {at: one for at, one in enumerate(record.get("entities", ())) if one["type"] == "medication"}
        for drug in drugs.values():
            self._names.setdefault(drug.get("label"), {})[drug["text"]] = None
        places = list(map(place, mentions_of(record)))
        suitable = [at for at, drug in drugs.items() if _can_pair(drug, places)]
        if not suitable:
            return record
        at = random.choice(suitable)
        drug, entities = drugs[at], list(record["entities"])
        entities[at] = {**drug, "properties": [prop for prop in drug["properties"] if prop["type"] != "dosage"]}
        other = random.choice(list(self._names[drug.get("label")]))
        turn, start, end = place(drug)
        replacements = {(turn, start, end): f"{drug['text']} {self._conjunction} {other}"}
        for dose in _doses(drug):
            # Where words follow, a comma may stand in the dose's place.
            words_follow = turns_of(record)[turn]["text"][dose["end"] : dose["end"] + 1] == " "
            replacements[turn, end, dose["end"]] = "," if words_follow and random.random() < 0.4 else ""
        paired = replace_spans({**record, "entities": entities}, replacements)
        both = paired["entities"][at]
        spans = (both["start"], both["start"] + end - start), (both["end"] - len(other), both["end"])
        paired["entities"][at : at + 1] = [{**both, **mention_at(paired, turn, *span)} for span in spans]
        return paired


def _doses(drug: Mention) -> list[Mention]:
    return [prop for prop in drug.get("properties", ()) if prop["type"] == "dosage"]


def _can_pair(drug: Mention, places: list[Place]) -> bool:
    (turn, start, end), doses = place(drug), _doses(drug)
    until = max([end, *(dose["end"] for dose in doses)])
    return (
        "fragments" not in drug
        and any(prop["type"] not in ("dosage", "event") for prop in drug.get("properties", ()))
        and [place(dose)[:2] for dose in doses] in ([], [(turn, end + 1)])
        # No other mention stands on the words that change, and no other drug has the dose.
        and sum(other[0] == turn and other[1] < until and start < other[2] for other in places) == 1 + len(doses)
    )
