"""The verbs that label articles."""

from argparse import Namespace
from itertools import chain

import mean_ray


def predict(arguments: Namespace) -> None:
    from mean_ray.cli.output import require_saveable, write_answers
    from mean_ray.corpus.sources import open_corpus
    from mean_ray.storage import Location
    from mean_ray.workflows.predict import answered

    predictor = mean_ray.load(arguments.model, arguments.precision, arguments.knowledge)
    corpora = [open_corpus(data) for data in arguments.inputs]
    if arguments.out:
        require_saveable(Location.of(arguments.out))
    records = chain.from_iterable(corpus.records() for corpus in corpora)
    with answered(predictor, arguments.precision, records, not arguments.out) as answers:
        write_answers(answers, arguments.json, arguments.out)


def score(arguments: Namespace) -> None:
    from mean_ray.storage import Location
    from mean_ray.workflows.score import score

    out = Location.of(arguments.out)
    survey = score(arguments.model, arguments.data, out, arguments.precision, arguments.knowledge)
    print(f"Scored {survey.articles:,} articles into {out}; {survey.refused:,} refused")
