"""The bodies of requests and responses."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from mean_ray.answers import Answer
from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.corpus.markup import is_html

MOST_ARTICLES = 256


class ArticleRequest(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow")

    text: str | None = Field(None, description="The article's text: at most 1,000,000 characters.")
    html: str | None = Field(
        None, description="In place of `text`: a web page's source, not a URL."
    )
    title: str | None = None
    id: str | None = Field(None, description="Comes back unchanged; by default the position.")

    @model_validator(mode="after")
    def _require_an_article(self) -> Self:
        if not self.model_fields_set & {"text", "html"}:
            raise PydanticCustomError("missing", "give `text` or `html`; a URL is never fetched")
        return self

    @property
    def is_plain_text(self) -> bool:
        return bool(self.text and self.text.strip() and not is_html(self.text))

    def article(self, position: int) -> Article:
        """Read as a table's row is, so that Python and HTTP give the same answer."""
        given = {name: value for name, value in self if isinstance(value, str)}
        return article_from_row({"text": ""} | given, default_id=str(position))


class BatchRequest(BaseModel):
    articles: list[ArticleRequest] = Field(max_length=MOST_ARTICLES)


class BatchResponse(BaseModel):
    predictions: list[Answer] = Field(description="In order. A refused article has an `error`.")


class Problem(BaseModel):
    error: str
