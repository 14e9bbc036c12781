"""Where `explain` sends its explanations."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import cast

import mean_ray
from mean_ray.address import REGISTRY
from mean_ray.answers import Explanation
from mean_ray.cli.output import Refusals, print_json, require_new
from mean_ray.cli.views import show_answer, show_explanation
from mean_ray.corpus.article import Article
from mean_ray.corpus.options import Source
from mean_ray.errors import MeanRayError
from mean_ray.explain.documents import explanation_file
from mean_ray.predictor import Predictor
from mean_ray.progress import note
from mean_ray.storage import Location, without_credentials

SIDE_BY_SIDE = 2


def print_explanations(predictor: Predictor, articles: Iterable[Article], as_json: bool) -> None:
    refusals = Refusals()
    for answer in map(predictor.explain, articles):
        if as_json:
            print_json(answer)
        elif "error" in answer:
            show_answer(answer)
        else:
            show_explanation(answer)
        refusals.count(answer)
    refusals.require_an_answer()
    refusals.mention()


def save_explanations(
    predictor: Predictor,
    articles: Iterable[Article],
    as_json: bool,
    target: Location,
    model: str,
    inputs: Sequence[Source],
) -> None:
    """`model` and `inputs` are as the user gave them."""
    require_new(target)
    if not target.name.lower().endswith((".html", ".htm")):
        raise MeanRayError("--out must end in .html; for JSON, use --json")
    chosen = list(islice(articles, SIDE_BY_SIDE + 1))
    if len(chosen) > SIDE_BY_SIDE:
        raise MeanRayError(
            "--out holds one article, or two side by side; for more, use --json or mean-ray report"
        )
    for article in chosen:
        if refusal := article.refusal:
            raise MeanRayError(f"cannot explain {article.id!r}: {refusal}")
    explanations = [cast(Explanation, predictor.explain(article)) for article in chosen]
    origin = _origin(predictor, model, inputs, chosen)
    content = explanation_file(explanations, origin).encode(errors="replace")
    require_new(target)
    target.write_bytes(content)
    note(f"Wrote {target}")
    if as_json:
        for explanation in explanations:
            print_json(explanation)


def _origin(
    predictor: Predictor, model: str, inputs: Sequence[Source], articles: Sequence[Article]
) -> dict[str, str]:
    """The file is for passing on, so it names no folder."""
    name = model if model.startswith(REGISTRY) else Location.of(model).name
    today = datetime.now().astimezone().date()
    origin = {
        "Model": f"{name} ({predictor.description['digest'][:12]})",
        "Explained": f"{today}, by mean-ray {mean_ray.__version__}",
    }
    headings = ["Source"] if len(articles) == 1 else ["First source", "Second source"]
    for number, (heading, article) in enumerate(zip(headings, articles, strict=True)):
        source = inputs[min(number, len(inputs) - 1)]
        place = source.origin or Location.of(source).name
        facts = filter(None, (place, article.outlet, article.date, article.url))
        origin[heading] = ", ".join(dict.fromkeys(map(without_credentials, facts)))
    return origin
