import pytest

from clinical_ie.dataset_readers.tokenized import ClinicalTokenizer, TokenizedRecord
from clinical_ie.documents.layers import Layer
from clinical_ie.documents.record import mention_at
from clinical_ie.modules.listed_values import link_listed_values


@pytest.mark.parametrize(
    "text, links",
    [
        ("Takes iron and zinc, 65 mg and 30 mg respectively.", {(0, 0), (1, 1)}),
        ("Takes iron 65 mg and zinc 30 mg.", {(0, 1), (1, 1)}),
    ],
)
def test_only_listed_values_lose_the_models_links(text, links):
    def find(words):
        return mention_at({"text": text}, 0, text.index(words), text.index(words) + len(words))

    doses = [find(dose) | {"type": "dosage"} for dose in ("65 mg", "30 mg")]
    layer = Layer("medication", [find("iron"), find("zinc")], doses, {(0, 1): 0.5, (1, 1): 0.5})
    link_listed_values(layer, TokenizedRecord({"text": text}, ClinicalTokenizer()))
    assert set(layer.links) == links
