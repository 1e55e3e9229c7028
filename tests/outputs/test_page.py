import shutil

import pytest

from clinical_ie.documents.record import mention_at, turns_of
from tests.marked_up import visit
from tests.outputs.examples import VISIT, hostile, written
from tests.training_runs import LABELLED, read_jsonl

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = "gpu quic background-networking component-update sync"
MARKUP = '"><script>document.title="run"</script><img src=x onerror=alert(1)>{{ 1+1 }}&amp;</style><!--'


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        arguments = ["--no-first-run", *(f"--disable-{flag}" for flag in FLAGS.split())]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens the page of some records. It must load nothing else, and log no error."""
    page, events = browser.new_page(viewport={"width": 1200, "height": 600}), []
    path = tmp_path / "page.html"
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))

    def open_page(records):
        page.goto(written(path, records).as_uri())
        return page

    yield open_page
    page.close()
    assert events == [path.as_uri()]


def test_markup_is_escaped(tmp_path):
    page = written(tmp_path / "page.html", [hostile(MARKUP)]).read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "<script" not in page and "<img" not in page


def test_markup_stays_text_in_a_browser(opened):
    page = opened([hostile(MARKUP)])
    assert page.locator(".text").text_content() == page.locator("h2 > bdi").text_content() == MARKUP
    assert (page.title(), page.locator("script, img").count()) == ("Symptoms and medications", 0)


def test_the_text_is_whole_and_every_link_leads_somewhere(opened):
    note = {"id": "note", "text": "  😀 vitamin C and D\n\nfor knee pain"}
    note["entities"] = [
        {"type": "medication", **mention_at(note, 0, 4, 19), "fragments": [[4, 11], [18, 19]]}
        | {"properties": [{"type": "condition", **mention_at(note, 0, 21, 29)}]},
        {"type": "symptom", **mention_at(note, 0, 25, 34)},
    ]
    note["unlinked"] = [{"type": "dosage", "of": "medication", **mention_at(note, 0, 2, 3)}]
    records = [note, VISIT, VISIT, {"id": "empty", "turns": []}, *read_jsonl(LABELLED)]
    page = opened(records)
    assert page.locator(".text").all_text_contents() == [turn["text"] for each in records for turn in turns_of(each)]
    assert page.locator("#v1 .text a").all_text_contents() == ["😀", "vitamin", "D", "for ", "knee", " pain"]
    ids = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
    targets = page.eval_on_selector_all("a[href]", "all => all.map(each => each.hash.slice(1))")
    assert len(ids) == len(set(ids)) and targets and set(targets) <= set(ids)


def test_links_can_be_followed_across_turns(opened):
    page = opened([visit("Still on [sertraline|active]?", *["Hm."] * 80, "Yes, {50 mg|dosage}.")])

    def follow(selector):
        page.locator(selector).first.click()
        target = page.locator(":target")
        assert 0 <= target.bounding_box()["y"] < 600
        return target.text_content()

    assert follow(".link") == "50 mg"
    assert follow(":target") == "sertraline"
    assert "active" in follow(":target")
    assert follow(".summary td a") == "50 mg"


def test_the_summary_flags_conflicts_and_fits_a_phone(opened):
    page = opened([VISIT])
    assert page.locator("tr:has(.conflict) th").inner_text().strip() == "lisinopril"
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
