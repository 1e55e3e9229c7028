import unicodedata

import pytest

from clinical_ie.documents.speakers import role_of
from clinical_ie.documents.words import WORD, normal_form, sentence_ends


@pytest.mark.parametrize(
    "text, words",
    [
        ("insulin10units", "insulin 10 units"),
        ("0.5mg, .25 mg and 1,000 IU.", "0.5 mg , .25 mg and 1,000 IU ."),
        ("I don’t, d'amoxicilline", "I don ’t , d ' amoxicilline"),
        ("\ufeff 💊q6h", "💊 q 6 h"),
    ],
)
def test_words(text, words):
    assert WORD.findall(text) == words.split()


def test_typographic_variants_have_the_same_words():
    clean = "Fièvre élevée, don't stop metformin"
    for variant in (unicodedata.normalize("NFD", clean), clean.replace("'", "’"), clean.replace("metf", "met\u00adf")):
        assert [normal_form(word) for word in WORD.findall(variant)] == [normal_form(w) for w in WORD.findall(clean)]


@pytest.mark.parametrize(
    "text, ends",
    [("0.5 mg p.o. b.i.d. x 7 days", []), ("Cough. Dr. Lee saw her? Yes", [6, 23]), ("1. Aspirin\r\n2. Plavix", [12])],
)
def test_sentence_ends(text, ends):
    assert sentence_ends(text) == ends


@pytest.mark.parametrize(
    "speaker, role",
    [
        ("Dr. Lee", "doctor"),
        ("D", "doctor"),
        ("PATIENT", "patient"),
        ("patient_guest", "other"),
        ("SPEAKER_00", "unknown"),
        ("Maria P", "unknown"),
        (None, "unknown"),
    ],
)
def test_roles(speaker, role):
    assert role_of(speaker) == role
