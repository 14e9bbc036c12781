"""The sample texts are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.corpus import language
from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus

FOREIGN = {
    "Spanish": [
        "El gobierno anunció el martes una nueva ley para reducir el precio de la vivienda.",
        "Los sindicatos dijeron que la medida llega tarde y convocaron una huelga.",
    ],
    "French": [
        "Le gouvernement a annoncé mardi une loi pour faire baisser le prix des logements.",
        "Les syndicats estiment que la mesure arrive trop tard et appellent à la grève.",
    ],
    "German": [
        "Die Regierung hat am Dienstag ein neues Gesetz gegen die steigenden Mieten angekündigt.",
        "Die Gewerkschaften halten den Schritt für zu spät und rufen zum Streik auf.",
    ],
    "Dutch": [
        "De regering heeft dinsdag een nieuwe wet aangekondigd om de huren te verlagen.",
        "De vakbonden vinden dat de maatregel te laat komt en roepen op tot een staking.",
    ],
    "Portuguese": [
        "O governo anunciou na terça-feira uma nova lei para reduzir o preço das casas.",
        "Os sindicatos disseram que a medida chega tarde "
        "e convocaram uma greve para o próximo mês.",
    ],
    "Russian": [
        "Во вторник правительство объявило о новом законе, который должен снизить цены на жильё.",
        "Профсоюзы заявили, что эта мера запоздала, и призвали к забастовке в следующем месяце.",
    ],
    "Chinese": [
        "政府星期二宣布了一项降低住房价格的新法律。",
        "工会表示这项措施来得太晚，并呼吁下个月举行罢工。",
    ],
    "Arabic": [
        "أعلنت الحكومة يوم الثلاثاء عن قانون جديد لخفض أسعار المساكن في المدن.",
        "وقالت النقابات إن الإجراء جاء متأخرا ودعت إلى إضراب في الشهر المقبل.",
    ],
}
ENGLISH = [
    "Xi Jinping met Recep Tayyip Erdoğan, Narendra Modi and Lula da Silva in Johannesburg.",
    "Andrés Manuel López Obrador blasts Nicolás Maduro, José María Aznar, Pedro Sánchez",
    "Pete Buttigieg, Tulsi Gabbard, Beto O'Rourke, Julián Castro, Amy Klobuchar debate",
    "THE COUNCIL VOTED ON THE BUDGET AFTER A LONG AND BITTER DEBATE",
    f'The mayor thanked the crowd. "{FOREIGN["Spanish"][0]}" she said, and left for the capital.',
]


@pytest.mark.parametrize("name", FOREIGN)
def test_another_language_is_named(name):
    one, other = FOREIGN[name]
    for text in (one, other, f"{one} {other} " * 30, one.upper()):
        assert Article(text).refusal == f"the article is not in English (it reads as {name})"


@pytest.mark.parametrize("text", ["xkq zzvw prtl mnbv qwrt " * 3, "12 345 6789 2020 " * 3])
def test_gibberish_is_not_english(text):
    assert "not in English" in Article(text).refusal


@pytest.mark.parametrize("text", ENGLISH)
def test_names_capitals_and_quotations_are_still_english(text):
    assert Article(text).refusal is None


def test_an_english_name_does_not_make_a_text_english():
    text = "El diario The New York Times publicó el martes una investigación sobre el ministro."
    assert "Spanish" in Article(text).refusal


def test_plain_english_needs_no_detector(monkeypatch):
    monkeypatch.setattr(language, "_detector", lambda: pytest.fail("the detector was loaded"))
    assert Article("Nancy Pelosi said on Monday that the Senate would follow.").refusal is None


def test_ten_words_of_title_and_text_are_enough():
    text = "The council voted — at last — on the budget."
    assert "too short to judge: 8 of the 10" in Article(text).refusal
    assert Article(text, title="Budget passes").refusal is None


@given(st.text(st.characters()))
def test_no_character_upsets_the_detector(text):
    assert Article(f"{ENGLISH[3]} " * 8 + text[:40]).refusal is None


def test_the_sample_is_never_refused():
    assert not any(a.refusal for name in ("sample", "sample:test") for a in open_corpus(name))
