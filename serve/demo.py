"""Serves a model of the synthetic sample, asks about one story told two ways, and stops."""

import socket
import sys
import warnings

import requests

from mean_ray.cli.views import show_answer
from mean_ray.corpus.sample import LEFT, RIGHT, write_article
from mean_ray.workflows.serve import serving


def main(model: str) -> None:
    warnings.simplefilter("ignore")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    one, other = LEFT.people[0], RIGHT.people[0]
    with serving(model, "127.0.0.1", port) as url:
        print(f"\nTwo synthetic articles with the very same words, sent to {url}/v1/predict\n")
        for praised, blamed in ((one, other), (other, one)):
            article = write_article(praised, blamed)
            name = f"Praises {praised.name}, blames {blamed.name}"
            body = {"id": name, "title": article.title, "text": article.text}
            response = requests.post(f"{url}/v1/predict", json=body, timeout=60)
            response.raise_for_status()
            show_answer(response.json())
    print("To keep it running: .venv/bin/mean-ray serve demo/model")


if __name__ == "__main__":
    main(sys.argv[1])
