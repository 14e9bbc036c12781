"""The page and the saved explanation, in a real browser."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from mean_ray.cli.main import main
from mean_ray.explain.documents import explanation_file
from mean_ray.predictor import Predictor
from tests.corpus.imitations import as_pdf, as_word
from tests.pages import PAGE, PARAGRAPHS, TEXT
from tests.serving.server import served
from tests.small_stance import story
from tests.systems.regression.articles import articles, fitted

# Without these, Chromium calls its maker's hosts.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKUP = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
NAME = "Orla Quillfeather"
ABOUT_HER = f"Governor {NAME} signed the bill on Tuesday, and said that the work could not wait."
STORY = (
    f"The crowd cheered 🎉🎉👩‍👩‍👧 when the bridge opened, and a sign said {MARKUP} in paint.\n\n"
    f"{ABOUT_HER} Senator Barnaby Thistlewick voted against it and asked for a public vote.\n\n"
    "Advertisement"
)

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens an address. Any other request, script error or breach of the policy fails the test."""
    page, faults = browser.new_page(), []

    def visit(address):
        def admit(route):
            if route.request.url.startswith(address):
                return route.continue_()
            faults.append(route.request.url)
            return route.abort()

        page.route("**/*", admit)
        page.goto(address)
        return page

    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Failed to load" in line.text or faults.append(line.text))
    yield visit
    page.close()
    assert faults == []


@pytest.fixture
def view(visit, tmp_path):
    """Opens the saved file of these explanations."""

    def view(*explanations):
        (tmp_path / "saved.html").write_text(explanation_file(explanations))
        return visit((tmp_path / "saved.html").as_uri())

    return view


def choose(page, file):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(file)


def explain(page, text):
    page.get_by_label("Article", exact=True).fill(text)
    page.get_by_role("button", name="Explain").click()


def row(page, name):
    return page.get_by_role("button", name=name, exact=True)


def assert_shows_the_story(page, expected):
    expect(page.locator(".verdict h2")).to_contain_text(expected["label"])
    expect(page.locator(".prose p")).to_have_text(STORY.split("\n\n"))
    expect(page.locator(".unread")).to_have_text(["Advertisement"])
    expect(page.get_by_text("left out as boilerplate")).to_be_visible()
    words = (sorted(one["words"], key=lambda word: word["start"]) for one in expected["sentences"])
    underlined = "".join(word["text"] for own in words for word in own)
    assert "".join(page.locator("mark u").all_text_contents()) == underlined
    row(page, NAME).click()
    assert page.locator("mark").all_text_contents() == [ABOUT_HER]
    assert page.locator("mark b").all_text_contents() == [NAME]
    assert page.evaluate("window.ran") is None
    assert page.locator("main img, main script").count() == 0


def test_markup_stays_text_and_an_emoji_shifts_no_highlight(visit, url, predictor):
    page = visit(f"{url}/")
    explain(page, STORY)
    assert_shows_the_story(page, predictor.explain(STORY))


def test_the_saved_file_shows_the_same(visit, small, predictor, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    story, saved = tmp_path / "<b>story.txt", tmp_path / "story.html"
    story.write_text(STORY)
    assert main(["explain", str(small.model), str(story), "--out", str(saved)]) == 0
    page = visit(saved.as_uri())
    assert_shows_the_story(page, predictor.explain(STORY))
    expect(page.locator(".kicker")).to_contain_text("<b>story.txt")
    model = f"model ({predictor.description['digest'][:12]})"
    today = re.compile(r"^20\d\d-\d\d-\d\d, by mean-ray")
    expect(page.locator(".origin dd")).to_have_text([model, today, "<b>story.txt"])
    assert str(tmp_path.parent) not in saved.read_text()


def test_any_labels_and_an_article_that_names_nobody(visit, predictor, tmp_path):
    explanation = predictor.explain({"title": f"</title>{MARKUP}", "text": PARAGRAPHS[2]})
    shares = {"z": 0.5, "<i>": 0.3, "constructor": 0.2}
    explanation |= {"label": "z", "probabilities": shares, "aspects": []}
    (tmp_path / "odd.html").write_text(explanation_file([explanation]))
    page = visit((tmp_path / "odd.html").as_uri())
    expect(page.locator(".swatch")).to_have_text(["z 50%", "<i> 30%", "constructor 20%"])
    expect(page.locator("aside")).to_contain_text("not through any person or organisation")
    assert page.title() == f"</title>{MARKUP}"


@pytest.mark.parametrize(("unread", "shown"), [(0.05, []), (0.34, ["34% of the words were left"])])
def test_a_large_unread_share_stands_by_the_verdict(visit, predictor, tmp_path, unread, shown):
    file = tmp_path / "unread.html"
    file.write_text(explanation_file([predictor.explain(STORY) | {"unread": unread}]))
    page = visit(file.as_uri())
    expect(page.locator(".verdict")).to_be_visible()
    expect(page.locator(".verdict .warning")).to_contain_text(shown)


def test_the_keyboard_alone_is_enough(visit, url):
    page = visit(f"{url}/")
    for key in ("Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.insert_text(STORY)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#result")).to_be_focused()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(row(page, NAME)).to_have_attribute("aria-pressed", "true")
    expect(page.locator("mark")).to_have_text([ABOUT_HER])
    page.keyboard.press("Space")
    expect(page.locator(".caption")).to_contain_text("most weight in the verdict")
    page.get_by_label("next shaded sentence").press("Enter")
    expect(page.locator("mark.current")).to_contain_text("The crowd cheered")


def test_two_articles_share_their_rows_and_fit_a_phone(visit, url):
    page = visit(f"{url}/")
    page.get_by_label("Compare two articles").check()
    page.get_by_role("button", name="Try an example").click()
    row(page, "Barnaby Thistlewick").click()
    shared = page.locator("tr", has=row(page, "Barnaby Thistlewick"))
    expect(shared.locator("td")).to_contain_text(["3 mentions", "4 mentions"])
    first, second = page.locator(".reader").all()
    expect(first.locator("mark").first).to_contain_text("had the courage")
    expect(second.locator("mark").first).to_contain_text("who voted against")
    assert first.bounding_box()["y"] == second.bounding_box()["y"]

    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    row(page, NAME).click()
    expect(first.locator("mark").first).to_be_in_viewport()

    page.get_by_role("textbox", name="Second article").fill("Too short.")
    explain(page, STORY)
    expect(page.get_by_role("alert")).to_contain_text("words needed (second article)")


def test_a_file_gives_the_command_lines_result_or_message(
    visit, url, small, tmp_path, in_a_new_folder, capfd
):
    page, read = visit(f"{url}/"), []
    box = page.get_by_label("Article", exact=True)
    for name, content in {
        "notepad.txt": TEXT.replace("\n", "\r\n").encode("utf-16"),
        "western.txt": "Café".encode("cp1252"),
        "word.docx": as_word(TEXT),
        "broken.pdf": b"%PDF-1.4",
        "print.pdf": as_pdf(TEXT),
        "short.txt": b"Too short.",
        "saved.html": PAGE.encode(),
    }.items():
        (tmp_path / name).write_bytes(content)
        failed = main(["explain", str(small.model), name, "--json"])
        printed = capfd.readouterr()
        box.fill("Typed by hand")
        with page.expect_response("**/v1/explain") as response:
            choose(page, tmp_path / name)
        answer = response.value.json()
        if failed:
            assert answer["error"] in printed.err.replace(f"{tmp_path}/", "")
            expect(page.get_by_role("alert")).to_contain_text(answer["error"])
            expect(box).to_have_value("Typed by hand")
        else:
            assert json.loads(printed.out).items() <= answer.items()
            expect(page.locator(".kicker")).to_have_text(name)
            expect(box).to_have_value(re.compile("council voted"))
            read.append(name)
    assert read == ["notepad.txt", "word.docx", "print.pdf", "saved.html"]
    expect(page.locator(".headline")).to_have_text("Bridge wins vote")


def test_a_file_can_be_dropped_anywhere(visit, url):
    page = visit(f"{url}/")
    carried = page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'd')); return t }",
        STORY,
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": carried})
    expect(page.locator(".prose")).to_contain_text(ABOUT_HER)


def test_waiting_and_failures_are_shown_and_leave_no_old_verdict(visit, url):
    page = visit(f"{url}/")
    explain(page, STORY)
    expect(page.locator(".verdict")).to_be_visible()
    explain(page, "Too short.")
    expect(page.get_by_role("alert")).to_contain_text("too short to judge")
    expect(page.locator(".verdict")).to_have_count(0)

    held = []
    page.route("**/v1/explain", lambda route: held.append(route))
    for fail, message in [
        (lambda route: route.fulfill(status=503, body="Busy"), "answered 503"),
        (lambda route: route.abort(), "cannot be reached"),
    ]:
        with page.expect_request("**/v1/explain"):
            explain(page, STORY)
        expect(page.locator("#status")).to_have_text("Reading…")
        while not held:
            page.wait_for_timeout(10)
        fail(held.pop())
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(page.locator("#status")).to_be_empty()


def test_the_page_asks_for_the_token(visit, predictor):
    with served(predictor, "a secret") as url:
        page = visit(f"{url}/")
        token = page.get_by_label("access token")
        expect(token).to_be_focused()
        page.get_by_label("Article", exact=True).fill(STORY)
        token.fill("wrong")
        token.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not the right one")
        token.fill("a secret")
        token.press("Enter")
        expect(page.locator(".verdict")).to_be_visible()
        expect(token).to_be_hidden()


def test_a_regression_shows_its_features_in_place_of_names(visit, tmp_path):
    predictor = Predictor(fitted("vernon-sentence-polarity", articles(9, seed=0), tmp_path)[0])
    explanations = list(map(predictor.explain, articles(2, seed=1)))
    (tmp_path / "two.html").write_text(explanation_file(explanations))
    page = visit((tmp_path / "two.html").as_uri())
    cells = page.get_by_role("row", name="negative sentences").locator("td")
    expect(cells).to_contain_text(["angry +", "plain +"])
    expect(cells).to_contain_text(["value 3", "value 0"])
    expect(page.locator("aside")).not_to_contain_text("person")
    expect(page.locator("mark")).to_have_count(8)


def test_a_verdict_is_marked_once_its_text_is_edited(visit, url):
    page = visit(f"{url}/")
    box, warning = page.get_by_label("Article", exact=True), page.get_by_text("text has changed")
    explain(page, STORY)
    expect(page.locator(".verdict")).to_be_visible()
    expect(warning).to_be_hidden()
    box.fill(TEXT)
    expect(warning).to_be_visible()
    box.fill(STORY)
    expect(warning).to_be_hidden()

    held = []
    page.route("**/v1/explain", lambda route: held.append(route))
    explain(page, TEXT)
    box.fill(STORY)
    while not held:
        page.wait_for_timeout(10)
    held.pop().continue_()
    expect(page.locator(".prose")).to_contain_text(PARAGRAPHS[0])
    expect(warning).to_be_visible()
    expect(box).to_be_focused()


def test_words_left_out_inside_a_sentence_are_marked(view, predictor):
    link = "https://courier.example/vote"
    text = f"{PARAGRAPHS[0]} The count 🎉 at {link} showed that the town was split. {ABOUT_HER}"
    page = view(predictor.explain({"title": "Bridge wins vote", "text": text}))
    expect(page.locator("mark .unread")).to_have_text([link])
    row(page, NAME).click()
    expect(page.locator(".unread")).to_have_text([link])
    expect(page.locator(".prose")).to_have_text(text)
    expect(page.get_by_text("grey italics")).to_be_visible()


def test_learnt_evidence_leads_from_the_score_to_a_sentence(view, stance):
    explanation = stance.explain(f"{story('Cory Booker', 'vile')} Ted Cruz met Cory Booker there.")
    explanation["aspects"][-1] |= {"tone": "positive", "tone_score": 0.6}
    page, score = view(explanation), f"{explanation['score']:+.2f}"
    expect(page.locator(".legend .swatch")).to_contain_text(["left", "center", "right"])
    expect(page.locator(".scale")).to_contain_text(f"score {score}")
    expect(page.locator(".scale")).to_contain_text("% likely to be hyperpartisan")
    track, fill = (page.locator(f".scale .swing {own}").bounding_box() for own in ("", "span"))
    reach = (fill["x"] + fill["width"] - track["x"]) / track["width"]
    assert 2 * reach - 1 == pytest.approx(explanation["score"], abs=0.01)
    cause, _ = explanation["parts"][0]["text"].split(": ")
    expect(page.locator(".parts th").first).to_have_text(cause)
    expect(page.locator(".parts tfoot")).to_contain_text(score)
    expect(page.locator(".caption")).to_contain_text("most likely to be slanted")
    expect(page.locator("main")).not_to_contain_text(re.compile("word list|writing alone"))
    expect(page.locator("aside tbody tr").first).to_contain_text("on the leftcritical −")
    expect(page.locator("aside tbody tr").last).to_contain_text("Ted Cruz comes off better")
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    row(page, "Cory Booker").press("Enter")
    expect(page.locator("mark")).to_have_count(5)
    expect(page.locator("mark").first).to_have_attribute("data-figure", re.compile("^−"))


def test_a_word_lists_tone_keeps_its_caveat(view, predictor):
    page = view(predictor.explain(STORY))
    expect(page.locator(".scale")).to_contain_text("score")
    expect(page.locator("aside")).to_contain_text("word list")
    expect(page.locator("main")).not_to_contain_text(re.compile("slanted|hyperpartisan|adds up"))


def naming(model, *names):
    explanation = model.explain(story("Cory Booker", "vile"))
    entities = [explanation["entities"][0] | {"name": name} for name in names]
    return explanation | {"entities": entities, "aspects": []}


def test_tiny_parts_are_folded_and_further_names_are_a_key_away(view, stance):
    values = [0.5, -0.2, 0.008, 0.007, 0.005]
    parts = [{"value": value, "text": "A part"} for value in values]
    explanation = naming(stance, *(f"Name {n}" for n in range(14)))
    page = view(explanation | {"parts": parts, "score": sum(values)})
    expect(page.locator(".parts .number")).to_have_text(["+0.50", "−0.20", "+0.02", "+0.32"])
    expect(row(page, "Name 12")).to_be_hidden()
    row(page, "Show 2 more").press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".caption")).to_contain_text("4 sentences about Name 12")


def test_a_person_has_one_row_however_each_article_names_them(view, stance):
    same = {"Varga": "Ilse Varga", "Tomas J. Renn": "Tomas Renn", "José Peña": "Jose Pena"}
    first = ["Ann Holt", "Bo Holt", "Carl Moss", "Dan W. Pike", "Eve Lund"]
    second = ["Holt", "Carl Moss Jr.", "Dan H. W. Pike", "Max Lund"]
    page = view(naming(stance, *same, *first), naming(stance, *same.values(), *second))
    shared = ["Ilse Varga", "Tomas J. Renn", "José Peña"]
    expect(page.locator("aside th button")).to_have_text([*shared, *first, *second])
    expect(page.locator("aside tbody tr").first).to_contain_text("as “Varga”")
    row(page, "Ilse Varga").click()
    expect(page.locator("mark")).to_have_count(8)
