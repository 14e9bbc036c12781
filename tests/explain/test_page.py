"""The page and the saved explanation, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from mean_ray.cli.main import main
from mean_ray.explain.documents import explanation_file
from mean_ray.predictor import Predictor
from tests.pages import PAGE, PARAGRAPHS
from tests.serving.server import served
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


def test_files_are_chosen_or_dropped(visit, url):
    page = visit(f"{url}/")
    for name, kind, content, where, shown in [
        ("a.html", "text/html", PAGE.encode(), ".headline", "Bridge wins vote"),
        ("b.txt", "text/plain", "Café".encode("cp1252"), "#problem", "b.txt: it is not UTF-8"),
        ("c.pdf", "application/pdf", b"%PDF", "#problem", "give a text file or a saved page"),
    ]:
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose a file").click()
        chooser.value.set_files({"name": name, "mimeType": kind, "buffer": content})
        expect(page.locator(where)).to_contain_text(shown)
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
