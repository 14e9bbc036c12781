"""The verbs that label articles."""

from argparse import Namespace
from itertools import chain, tee

import mean_ray


def predict(arguments: Namespace) -> None:
    from mean_ray.cli.output import write_answers
    from mean_ray.corpus.sources import open_corpus

    predictor = mean_ray.load(arguments.model, arguments.precision)
    corpora = [open_corpus(data) for data in arguments.inputs]
    records, ahead = tee(chain.from_iterable(corpus.records() for corpus in corpora))
    answers = (answer for _, answer in predictor.stream(record.article for record in ahead))
    write_answers(zip(records, answers, strict=True), arguments.json, arguments.out)


def score(arguments: Namespace) -> None:
    from mean_ray.storage import Location
    from mean_ray.workflows.score import score

    out = Location.of(arguments.out)
    survey = score(arguments.model, arguments.data, out, arguments.precision)
    print(f"Scored {survey.articles:,} articles into {out}; {survey.refused:,} refused")
