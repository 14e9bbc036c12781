"""What is read of a file, a cell or a string. The texts and their people are model-written."""

import html
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.layout import LAYOUTS
from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.corpus.markup import article_from_text, as_plain_text
from mean_ray.corpus.pages import article_from_html
from mean_ray.corpus.sources import open_corpus
from mean_ray.serving.schema import ArticleRequest
from mean_ray.text.cleaning import Cleaner
from mean_ray.text.tokenizer import Tokenizer

clean = Cleaner(Tokenizer())

TITLE = "Dam repairs fall a year behind"
PARAGRAPHS = [
    "Repairs to the Kestrel dam are a year behind, and the long-delayed work will cost twice what "
    "Governor Ines Tolliver promised when she signed the contract with Marlow & Sons.",
    "“We didn’t hide anything,” Tolliver told reporters at the café beside the spillway. Her "
    "critics in the Assembly say that they weren’t shown the engineers’ second report.",
    "Farmers below the dam have asked for an inquiry, which Speaker Anton Reyes says he will back "
    "if the work has not begun again by the first week of April.",
]
STORY = "\n\n".join(PARAGRAPHS)
ONE, TWO, THREE = map(html.escape, PARAGRAPHS)


def case(name):
    return list(open_corpus(str(Path(__file__).with_name("cases") / name)))


def read(article):
    assert article.refusal is None
    return clean(article.content).sentences


PLAIN = read(Article(STORY, title=TITLE))


def page(body):
    return article_from_html(f"<html><head><title>{TITLE}</title></head><body>{body}</body></html>")


def test_an_attack_on_the_press_is_read_whole():
    assert clean(case("against-the-press.txt")[0].content).unread == 0


@pytest.mark.parametrize(
    "sentence",
    [
        "Cancel your subscription, because this newsroom despises its readers.",
        "Our journalism schools turn out nothing but cowards.",
        "Their editorial standards are a joke, and their podcast is worse.",
        "Your support for these liars is what keeps them in business.",
        "This article in the Times was a smear from its first line to its last.",
        "You have to wonder why a paywall hides their corrections.",
        "Dell Prosser is a reporter with no shame and fewer sources.",
        "They fill your inbox with lies, and then beg you to subscribe.",
        "Getty Images sued the paper for stealing its pictures.",
        "Advertisement money is all that they care about.",
        "Reporting by the Gazette showed that he knew all along.",
        "She ran the state's business from ines@example.com, and then wiped it.",
        "Follow the money, and you end up on Facebook.",
        "The governor contributed to this story by lying twice.",
        "Update: the governor has now admitted that she lied.",
        "Join us in the streets on Saturday, and make them listen.",
        "Lower taxes for every family",
        "• Sack the board",
        "‘Total garbage’",
    ],
)
def test_what_only_resembles_boilerplate_is_read_even_at_the_end(sentence):
    assert clean(f"{STORY}\n\n{sentence}").unread == 0


def test_a_footer_takes_no_sentence_with_it():
    last = "The inquiry will be a whitewash."
    assert clean(f"{STORY}\n\nTam Okoro is a reporter at Salon.\n\n{last}").sentences[-1] == last


def test_a_list_without_stops_is_read():
    items = ["Open Borders", "Higher Taxes", "Endless Wars", "Rigged Courts", "Empty Shelves"]
    assert clean("\n".join(["This is what they have given us.", *items])).unread == 0


def test_only_the_credit_goes():
    (article,) = case("credit-before-lead.txt")
    assert " ".join(read(article)) == article.text.strip().partition("Getty Images ")[2]


@pytest.mark.parametrize(
    "credit",
    [
        "Photograph: Lise Brandt/Reuters",
        "(AP Photo/Lise Brandt)",
        "Image source, EPA",
        "Lise Brandt/AFP via Getty Images",
        "Photo by Lise Brandt/Getty Images",
        "Image copyright PA Media",
        "REUTERS/Lise Brandt/File Photo",
        "ADVERTISEMENT",
    ],
)
def test_a_credit_leaves_the_lead(credit):
    assert read(Article(f"{credit} {STORY}", title=TITLE)) == PLAIN


@pytest.mark.parametrize("label", ["Photo by Lise Brandt", "By Tam Okoro, CNN", "© 2020 Courier"])
def test_a_label_with_no_clear_end_is_read_with_the_lead(label):
    assert read(Article(f"{label} {STORY}", title=TITLE))[1].endswith(PLAIN[1])


def test_a_pages_source_may_be_wrapped():
    sentences = read(*case("wrapped-source.html"))[1:]
    assert len(sentences) == 3
    assert len(" ".join(sentences).split()) == 73
    lines = ("\n\n    ".join(textwrap.wrap(one, 30)) for one in (ONE, TWO, THREE))
    assert read(page(f"<table><tr><td>{'<br><br>'.join(lines)}</td></tr></table>")) == PLAIN


@pytest.mark.parametrize("line", ["{}<br>", "<div>{}</div>", "<p>{}</p>"])
def test_a_page_may_break_each_line(line):
    lines = (
        line.format(html.escape(one)) for text in PARAGRAPHS for one in textwrap.wrap(text, 60)
    )
    assert read(page(f"<article>{''.join(lines)}</article>")) == PLAIN


def test_both_sides_of_an_advertisement_are_read():
    (article,) = case("two-sections.html")
    assert len(article.text.split("\n\n")) == 7
    assert article.text.endswith("what little freedom we have left!")


@pytest.mark.parametrize("second", ["entry-content", "entry-content--rest", "after-paywall"])
@pytest.mark.parametrize("holder", ["article", "div"])
def test_a_page_may_part_its_article(holder, second):
    first = f"<div class='entry-content'><p>{ONE}</p><p>{TWO}</p><p>{TWO[::-1]}</p></div>"
    rest = f"<aside>Buy boats</aside><section><div class='{second}'><p>{THREE}</p></div></section>"
    text = page(f"<nav><a href='/'>Home</a></nav><{holder}>{first}{rest}</{holder}>").text
    assert text == "\n\n".join([*PARAGRAPHS[:2], TWO[::-1], PARAGRAPHS[2]])


def test_markup_and_garbled_letters_in_a_cell_are_not_words():
    (tagged,), (plain, garbled) = case("tags-in-cell.csv"), case("doubly-encoded.csv")
    assert read(tagged) == read(case("outlet-in-title.csv")[0])
    assert garbled.text == plain.text


DAMAGED = {name: layout(STORY) for name, layout in LAYOUTS.items()} | {
    "escaped markup": html.escape(f"<p>{ONE}</p><p>{TWO}</p><p>{THREE}</p>"),
    "prose, then tags": f"{ONE}<BR><BR><a href='/x?a=1&b=2'>{TWO}</a><P>{THREE}",
    "an image in WordPress": f"{ONE}\n\n<img src=/dam.jpg alt=Dam>\n\n{TWO}\n<!--more-->\n{THREE}",
    "Latin-1": STORY.encode().decode("latin-1"),
    "Mac Roman": STORY.encode().decode("mac-roman"),
    "encoded three times": STORY.encode().decode("latin-1").encode().decode("latin-1"),
    "a reply to a reply": textwrap.indent("\n\n".join(map(textwrap.fill, PARAGRAPHS)), ">> "),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_layout_changes_nothing_through_any_door(name):
    text = DAMAGED[name]
    for article in (
        article_from_row({"headline": TITLE, "body": text}, "1"),
        ArticleRequest(title=TITLE, text=text).article(1),
        as_plain_text(Article(text, title=TITLE)),
    ):
        assert read(article) == PLAIN
        assert as_plain_text(article) == article
    assert read(article_from_text(text)) == PLAIN[1:]


@settings(derandomize=True)
@given(st.integers(25, 110), st.sampled_from(["\n", "\r\n", "\n\n", " \n\n\n", "\u2028"]))
def test_offsets_point_into_the_wrapped_text(width, newline):
    text = (2 * newline).join(newline.join(textwrap.wrap(one, width)) for one in PARAGRAPHS)
    tokens = clean(Article(text, title=TITLE).content)
    assert tokens.sentences == PLAIN
    spans = zip(tokens.starts, tokens.ends, strict=True)
    assert [tokens.text[a:b] for a, b in spans] == clean(f"{TITLE}\n\n{STORY}").words


def test_a_title_never_runs_into_the_text():
    text = "\n\n".join(textwrap.wrap(STORY, 32))
    assert read(Article(text, title=TITLE))[0] == TITLE
    assert read(Article(STORY.lower(), title=TITLE))[0] == TITLE


def test_rows_that_differ_in_the_outlet_after_the_title_are_equal():
    assert len({article.content for article in case("outlet-in-title.csv")}) == 1


@pytest.mark.parametrize(
    "suffix",
    [
        " | Politics | The Guardian",
        " — Mother Jones",
        " - Kestrel Valley Courier",
        " - POLITICO",
        " – The Daily Wire",
        " - ABC News",
        " - The Marshall Project",
        " | NJ.com",
    ],
)
def test_an_outlet_after_a_title_is_not_read(suffix):
    assert read(Article(STORY, title=TITLE + suffix)) == PLAIN
    assert read(article_from_text(f"{TITLE}{suffix}\n\n{STORY}")) == PLAIN


def test_a_rows_own_outlet_leaves_its_title():
    row = {"title": f"{TITLE} - Grist", "text": STORY, "url": "https://grist.org/dam"}
    assert article_from_row(row, "1").title == TITLE


@pytest.mark.parametrize("ending", [" - Tolliver", " - And Nobody Cares", " - and who pays"])
def test_other_endings_of_a_title_stay(ending):
    assert read(Article(STORY, title=TITLE + ending))[0] == TITLE + ending


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Sgt. Ames and Lt. Col. Boyd met Tom Reyes Sr. Tuesday at No. 10 Downing Street.", 1),
        ("Sens. Ames and Boyd backed Prop. 8 with Capt. Diaz.", 1),
        ("Did she go? No. She stayed.", 3),
    ],
)
def test_an_abbreviation_ends_no_sentence(text, count):
    assert len(Tokenizer()(text).sentences) == count


def test_a_stub_and_a_robot_check_are_refused():
    assert "cut off" in case("cut-off-text.json")[0].refusal
    assert "no article, only a robot check" in case("robot-check.html")[0].refusal


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{PARAGRAPHS[0][:150]}... [2210 chars]", "cut off"),
        (f"<p>{ONE[:150]} [&#8230;]</p>", "cut off"),
        (
            f"{PARAGRAPHS[0]}\n\nSubscribe to continue reading. Already a subscriber? Log in.",
            "cut off",
        ),
        ("ONLY AVAILABLE IN PAID PLANS", "placeholder"),
        (
            "courier.example\n\nVerifying you are human. This may take a few seconds.\n\n"
            "courier.example needs to review the security of your connection before proceeding.",
            "robot check",
        ),
        (
            "Pardon the interruption. Something about your browser made us suspect automation. "
            "To get back in, please solve the puzzle below and make sure that cookies are enabled.",
            "robot check",
        ),
        (
            "We value your privacy\n\nWe and our 214 partners store and access information on a "
            "device, such as cookies, and process personal data. You can change your mind at any "
            "time. Click Accept to agree, or Manage options to choose.",
            "cookie notice",
        ),
        (
            "Oops! We looked everywhere, but that page doesn't exist. It may have been moved or "
            "deleted. Try the search box, or browse the latest stories.",
            "error page",
        ),
        (
            "Not Found\n\nThe requested URL /news/dam was not found on this server.\n\n"
            "Apache Server at courier.example Port 443",
            "error page",
        ),
        (
            "Top stories\nDam repairs fall a year behind\nGov. Tolliver defends the contract\n"
            "Is the U.S. ready for a dry summer?\nFerry workers accept pay offer\n"
            "Ten walks for the weekend\nSenate passes farm bill\nWeather\nSport",
            "headlines",
        ),
    ],
)
def test_what_is_no_article_is_refused(text, cause):
    assert cause in article_from_row({"title": TITLE, "text": text}, "1").refusal


@pytest.mark.parametrize(
    "card",
    [
        "<article><h2><a href='/{0}'>Council story number {0} is here</a></h2><p>{1}</p></article>",
        "<div><a href='/{0}'><h3>Council story number {0} is here</h3><p>{1}</p></a></div>",
        "<li><a href='/{0}'>Council story number {0} is here</a><p>{1}</p><time>2h</time></li>",
    ],
)
def test_a_front_page_is_refused(card):
    cards = (card.format(n, f"Day {n}: {(ONE, TWO, THREE)[n % 3]}") for n in range(9))
    assert "no article" in page(f"<main>{''.join(cards)}</main>").refusal


@pytest.mark.parametrize(
    "text",
    [
        "The new law lets users reject all cookies, and bans personalised ads for children.",
        "Voters who opened the governor's site were asked to prove that they were not a robot.",
        "404 people were arrested at the dam on Sunday, and the police expect more this week.",
        "You are not a robot. Stop voting as the party tells you to, and throw these crooks out.",
        "They sell your privacy to the highest bidder, and our senators take a cut of it.",
        "The drug is only available in the costliest health plans, which few workers can afford.",
        f"We use cookies to improve your visit. Accept all cookies.\n\n{STORY}",
    ],
)
def test_an_article_about_such_notices_is_judged(text):
    assert Article(text).refusal is None


def test_an_article_beside_teasers_is_judged():
    cards = "".join(f"<h3><a href='/{n}'>Story number {n}</a></h3><p>Soon.</p>" for n in range(9))
    body = f"<article><p>{ONE}</p><p>{TWO}</p><p>{THREE}</p></article><div>{cards}</div>"
    assert read(page(body)) == PLAIN
