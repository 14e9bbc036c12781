"""The default linker: whole names first, then the short forms that refer back to them."""

from collections.abc import Iterator, Sequence

from mean_ray.entities.aliases import AliasTable, Entity
from mean_ray.entities.capitals import Run, Sentence, Word, read_sentences
from mean_ray.entities.coreference import Coreference, fits
from mean_ray.entities.lexicon import FEMALE_TITLES, MALE_TITLES, TITLES
from mean_ray.entities.mentions import Mention
from mean_ray.entities.names import PersonName, fold, letters
from mean_ray.entities.recognition import Name, Recogniser
from mean_ray.text.tokens import Tokens

_COURTESY_TITLES = MALE_TITLES | FEMALE_TITLES


class AliasLinker:
    """An article's mentions depend on that article and the table, and on nothing else."""

    def __init__(self, table: AliasTable) -> None:
        self.table = table
        self._recogniser = Recogniser(table)

    def link(self, articles: Sequence[Tokens]) -> list[list[Mention]]:
        return [_Reading(tokens, self._recogniser).mentions() for tokens in articles]


class _Reading:
    """The linking of one article."""

    def __init__(self, tokens: Tokens, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._names: list[tuple[Sentence, Name]] = []
        runs = [pair for sentence in read_sentences(tokens) for pair in self._match(sentence)]
        # Words whose capital cannot be put down to their place or to a headline.
        self._capitalised = {
            word.key
            for sentence, run in runs
            for word in run
            if not (sentence.is_headline or sentence.opens_clause(word.start))
        }
        self._leftovers = list(self._introduce(runs))
        self._coreference = Coreference([name for _, name in self._names])
        self._admit_the_famous()

    def _match(self, sentence: Sentence) -> Iterator[tuple[Sentence, Run]]:
        """Notes the table's phrases, and gives the capitalised words around them."""
        taken: set[int] = set()
        for name in self._recogniser.phrases(sentence):
            self._names.append((sentence, name))
            taken.update(range(name.start, name.end))
        return ((sentence, run) for run in sentence.runs(taken))

    def _introduce(self, runs: list[tuple[Sentence, Run]]) -> Iterator[tuple[Sentence, Run]]:
        """Notes the names that the table lacks, and gives the words that are still left."""
        lone_words = {
            run[-1].key
            for sentence, run in runs
            if not sentence.is_headline
            and (len(run) == 1 or run[-2].key in TITLES)
            and sentence.word(run[0].start - 1).lower() != "the"
        }
        found = [self._recogniser.introduced(sentence, run, lone_words) for sentence, run in runs]
        everyone = [*(name for _, name in self._names), *filter(None, found)]
        for (sentence, run), name in zip(runs, found, strict=True):
            if name and not self._is_epithet(sentence, name, everyone):
                self._names.append((sentence, name))
                run = [word for word in run if word.start < name.start]
            if run:
                yield sentence, run

    def _is_epithet(self, sentence: Sentence, name: Name, everyone: list[Name]) -> bool:
        """Whether a headline opens as "Defiant Okafor" does, above a text on Ngozi Okafor."""
        opens_headline = sentence.offset == name.start == 0 and sentence.words[-1] != "."
        if not (opens_headline and name.is_new and name.entity.kind == "person"):
            return False
        own = PersonName.of(name.text)
        others = (one for one in everyone if one is not name and one.entity.kind == "person")
        people = (PersonName.of(one.text) for one in others)
        given = {person.given for person in people if person.surname == own.surname}
        return bool(given) and not (own.given in given or self._recogniser.is_given_name(own.given))

    def _admit_the_famous(self) -> None:
        """A "Trump" who comes before any "Ivanka Trump" is the table's Trump, not she."""
        first_named: dict[str, int] = {}
        for sentence, name in self._names:
            surname = fold(sentence.words[name.end - 1])
            first_named[surname] = min(sentence.offset, first_named.get(surname, sentence.offset))
        for sentence, run in self._leftovers:
            word = run[-1]
            usual = (
                self._recogniser.lookup(word) if self._coreference.has_surname(word.key) else None
            )
            if usual and usual.kind == "person":
                # Headlines, in whatever case, use the surname of someone yet to be introduced.
                is_early = 0 < sentence.offset < first_named.get(word.key, 0)
                is_president = len(run) > 1 and run[-2].key == "president"
                if (is_early and not sentence.is_headline) or is_president:
                    self._coreference.admit(word.key, usual)

    def mentions(self) -> list[Mention]:
        spans = [
            (sentence, self._coreference.entity_of(name), name.start, name.end)
            for sentence, name in self._names
        ]
        spans += [
            (sentence, entity, word.start, word.end)
            for sentence, run in self._leftovers
            for word, entity in self._short_forms(sentence, run)
        ]
        mentions = [
            Mention(entity.title, entity.kind, sentence.offset + start, sentence.offset + end)
            for sentence, entity, start, end in spans
            if entity.kind != "other"
        ]
        return sorted(mentions, key=lambda mention: mention.start)

    def _short_forms(self, sentence: Sentence, run: Run) -> Iterator[tuple[Word, Entity]]:
        for word in run:
            if entity := self._resolve(sentence, word, is_alone=len(run) == 1):
                yield word, entity
            elif "-" in word.text:  # "Trump-Putin"
                for start in range(word.start, word.end):
                    text = sentence.words[start]
                    part = Word(text, fold(text), start, start + 1)
                    if text[0].isupper() and (entity := self._resolve(sentence, part, False)):
                        yield part, entity

    def _resolve(self, sentence: Sentence, word: Word, is_alone: bool) -> Entity | None:
        if word.key in TITLES and sentence.word(word.end)[:1].isupper():
            return None
        before = fold(sentence.word(word.start - 1))
        title = before if before in TITLES and sentence.words[word.start - 1].istitle() else ""
        usual = self._recogniser.lookup(word)
        is_ordinary = self._recogniser.is_ordinary(word.key)
        is_thing = before == "the" and usual is not None and usual.kind != "person"
        if not is_thing and (person := self._coreference.by_surname(word.key, title, usual)):
            return person

        is_acronym = word.text.isupper() and not sentence.is_headline
        if is_ordinary and not (is_acronym or word.key in self._capitalised):
            return None
        if is_acronym and not usual:
            return self._coreference.by_acronym(letters(word.text))
        if is_alone and not is_ordinary and (person := self._coreference.by_given_name(word.key)):
            return usual if usual and usual.kind != "person" else person
        if title in _COURTESY_TITLES and not sentence.is_headline:
            is_usual = usual and usual.kind == "person" and fits(title, usual)
            return usual if is_usual else Entity(word.text, "person")
        if title and not (usual or is_ordinary or sentence.is_headline):
            self._coreference.admit(word.key, usual := Entity(word.text, "person"))
        return usual
