"""The bodies of requests and responses."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator, model_validator
from pydantic_core import PydanticCustomError

from mean_ray.answers import Explanation, Prediction, Refusal
from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row, id_in, is_text_column
from mean_ray.corpus.markup import is_plain
from mean_ray.serving.work import Failure

MOST_ARTICLES = 256


class ArticleRequest(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow")

    text: str | None = Field(None, description="The article's text: at most 1,000,000 characters.")
    html: str | None = Field(
        None, description="In place of `text`: a web page's source, not a URL."
    )
    file_base64: str | None = Field(
        None, description="In place of `text`: a text, HTML, Word or PDF file. `id` is its name."
    )
    title: str | None = None
    id: str | None = Field(None, description="Comes back unchanged; by default the position.")

    @model_validator(mode="after")
    def _require_an_article(self) -> Self:
        if self.file_base64 is None and not self.model_fields_set & {"text", "html"}:
            raise PydanticCustomError("missing", "give `text` or `html`; a URL is never fetched")
        return self

    @property
    def is_plain_text(self) -> bool:
        if any(map(is_text_column, self.model_extra or ())):
            return False  # A field such as `Text` would be read in its place, and may hold a page.
        return bool(self.text and self.text.strip() and is_plain(self.text))

    @property
    def row(self) -> dict[str, str]:
        return {"text": ""} | {name: value for name, value in self if isinstance(value, str)}

    def article(self, position: int) -> Article:
        """Read as a table's row is, so that Python and HTTP give the same answer."""
        return article_from_row(self.row, default_id=str(position))


def cause_of(error: Mapping[str, Any], whole: str = "the article") -> str:
    """One of pydantic's errors, without the input, which it would repeat."""
    place = ".".join(map(str, error["loc"])) or whole
    if error["type"] in ("model_attributes_type", "model_type"):
        return f"{place} must be a JSON object; see /docs"
    return f"{place}: {error['msg']}"


def _or_failure(given: Any, validate: Callable[[Any], ArticleRequest]) -> ArticleRequest | Failure:
    try:
        return validate(given)
    except ValidationError as error:
        return Failure(422, cause_of(error.errors()[0]))


class BatchRequest(BaseModel):
    # A malformed article becomes a Failure, and so fails no other.
    articles: list[Annotated[ArticleRequest, WrapValidator(_or_failure)]] = Field(
        max_length=MOST_ARTICLES
    )


def refusal(given: Any, position: int, failure: Failure) -> Refusal:
    """What a batch says in the place of an article, which is `given` as the client sent it."""
    own = id_in(given) if isinstance(given, dict) else ""
    return Refusal(id=own or str(position), error=failure.cause)


class ServedPrediction(Prediction):  # type: ignore[misc]
    model_version: str


class ServedExplanation(Explanation):  # type: ignore[misc]
    model_version: str


class BatchResponse(BaseModel):
    predictions: list[ServedPrediction | Refusal] = Field(
        description="In order. A refused article has an `error`."
    )


class Problem(BaseModel):
    error: str
