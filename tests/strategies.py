"""Hypothesis strategies for records."""

from hypothesis import strategies as st

from clinical_ie.documents.record import mention_at

WORDS = ["pain", "Pain", "aspirin", "20", "0.5", "mg", "insulin10units", "b.i.d.", "é", "e\u0301", "💊", "ß", ",", "."]
GAPS = [" ", "  ", "\r\n", "\n", "\t", "\u00a0"]

texts = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)).map("".join), max_size=10).map("".join)
unlabelled_records = st.one_of(
    st.fixed_dictionaries({"id": st.just("r"), "text": texts}),
    st.fixed_dictionaries(
        {
            "id": st.just("r"),
            "turns": st.lists(
                st.fixed_dictionaries({"speaker": st.sampled_from(["doctor", "patient"]), "text": texts}), max_size=4
            ),
        }
    ),
)


@st.composite
def labelled(draw, record):
    """The record with random mentions, which may overlap and need not align with words."""
    turns = record.get("turns", [record])
    spans = [
        (turn, start, end)
        for turn, unit in enumerate(turns)
        for start in range(len(unit["text"]))
        for end in range(start + 1, min(start + 14, len(unit["text"])) + 1)
        if unit["text"][start:end].strip() == unit["text"][start:end]
    ]
    if not spans:
        return {**record, "entities": []}
    places = st.sampled_from(spans).map(lambda span: mention_at(record, *span))
    kinds = st.sampled_from([{"type": "dosage"}, {"type": "duration"}, {"type": "event", "label": "stop"}])
    properties = st.builds(dict.__or__, kinds, places)
    fields = st.fixed_dictionaries(
        {
            "type": st.sampled_from(["symptom", "medication"]),
            "label": st.sampled_from("ab"),
            "status": st.sampled_from("xy"),
            "properties": st.lists(properties, max_size=3),
        }
    )
    return {
        **record,
        "entities": draw(st.lists(st.builds(dict.__or__, fields, places), max_size=4)),
        "unlinked": [prop | {"of": "medication"} for prop in draw(st.lists(properties, max_size=1))],
    }


records = unlabelled_records.flatmap(labelled)
