"""The verbs and their options."""

import argparse
from functools import partial
from typing import NoReturn

import mean_ray
from mean_ray.corpus.options import FORMAT_OF_SUFFIX
from mean_ray.papers.budgets import BUDGETS
from mean_ray.papers.tables import GROUPS, TABLES
from mean_ray.resources.ready import READY_MADE

MODEL = f"{', '.join(READY_MADE)}, a model's folder or storage URI, or models:/NAME@ALIAS"
PRESET = "a name from docs/settings.md, or a YAML file of settings"
DATA = (
    "a file, a folder, a URL, - for standard input, a storage URI, a prepared corpus, "
    "or sample, semeval, semeval:test, ..."
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see {self.prog} --help\n")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _port(text: str) -> int:
    if _count(text) > 65535:
        raise argparse.ArgumentTypeError("ports end at 65535")
    return int(text)


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(f"{name!r} is not a known encoding") from None
    return name


def _separator(text: str) -> str:
    separator = "\t" if text in ("tab", r"\t") else text
    if len(separator) != 1 or separator in ' "\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} cannot separate cells; give one mark, or tab")
    return separator


def _reading() -> _Parser:
    """A parent of every verb that has `data` or `inputs`: an option for each of ReadOptions."""
    reading = _Parser(add_help=False)
    option = reading.add_argument_group("reading a file").add_argument
    option("--text-column", metavar="NAME", help="or a dotted path in JSON; default: text, ...")
    option("--label-column", metavar="NAME", help="default: label")
    option("--outlet-column", metavar="NAME", help="default: outlet, publication, the URL's site")
    option("--date-column", metavar="NAME", help="default: date, published, ...")
    option("--date-order", choices=("dmy", "mdy"), help="of 3/4/20; default: as other dates show")
    option("--sheet", metavar="NAME", help="default: the one sheet that holds articles")
    option("--separator", metavar="MARK", type=_separator, help="default: as the header shows")
    option("--encoding", metavar="NAME", type=_encoding, help="such as cp1252 (default: UTF-8)")
    option(
        "--format",
        choices=sorted({*FORMAT_OF_SUFFIX.values()}),
        help="default: as the file's content and name say",
    )
    return reading


def _setting() -> _Parser:
    setting = _Parser(add_help=False)
    setting.add_argument(
        "--set",
        metavar="a.b=c",
        action="append",
        default=[],
        help="such as train.epochs=10; docs/settings.md lists them",
    )
    return setting


def _building(reading: _Parser, preset: str) -> _Parser:
    building = _Parser(add_help=False, parents=[reading, _setting()])
    building.add_argument("data", metavar="DATA", help=DATA)
    building.add_argument("--out", metavar="DIR", required=True, help="a new folder, or a URI")
    building.add_argument("--preset", default=preset, help=f"{PRESET} (default: {preset})")
    return building


def _reproducing() -> _Parser:
    reproducing = _Parser(add_help=False, parents=[_setting()])
    option = reproducing.add_argument
    tables = f"{', '.join(TABLES)}; or mean, for that paper's three"
    option("table", metavar="TABLE", choices=[*TABLES, *GROUPS], help=tables)
    option(
        "--budget",
        choices=BUDGETS,
        default="reduced",
        help="from the papers' setting down to a mere check (default: reduced)",
    )
    option("--systems", metavar="A,B", default="", help="the rows' presets (default: all)")
    option("--folds", metavar="N", type=_count, default=0, help="default: as the budget allows")
    option("--seeds", metavar="N", type=_count, default=1, help="default: 1")
    option("--out", metavar="DIR", default="reproduction", help="default: reproduction")
    option("--dry-run", action="store_true", help="only state the cost")
    return reproducing


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="mean-ray", description=mean_ray.__doc__)
    parser.add_argument("--version", action="version", version=mean_ray.__version__)
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)

    def verb(name: str, purpose: str, *parents: _Parser) -> _Parser:
        return verbs.add_parser(name, help=purpose, description=purpose, parents=parents)

    reading = _reading()
    building = _building(reading, "default")
    placing = _Parser(add_help=False)
    placing.add_argument(
        "--device",
        choices=("auto", "cpu", "cuda"),
        default="auto",
        help="auto, the default, takes NVIDIA GPUs that torch can use, if there are any",
    )
    fitting = _Parser(add_help=False, parents=[placing])
    fitting.add_argument(
        "--workers",
        metavar="N",
        type=_count,
        help="data-parallel workers on Ray (default: 1, without Ray if small)",
    )
    reusing, starting = _Parser(add_help=False), _Parser(add_help=False)
    starts = starting.add_mutually_exclusive_group()
    for options in (reusing, starts):
        options.add_argument(
            "--pretrained", metavar="DIR", help="the output of an earlier pretrain"
        )
    starts.add_argument(
        "--from",
        dest="base",
        metavar="MODEL",
        help="adapt this model, such as leaning, to your labels",
    )
    naming = _Parser(add_help=False)
    naming.add_argument("--register", metavar="NAME", help="add the model to MLflow's registry")
    naming.add_argument("--promote", action="store_true", help="make this version the champion")
    model = _Parser(add_help=False)
    model.add_argument("model", metavar="MODEL", help=MODEL)
    predicting = _Parser(add_help=False, parents=[model, placing])
    predicting.add_argument(
        "--precision",
        choices=("fp32", "bf16", "auto"),
        default="fp32",
        help="auto is faster where the processor has bf16, and less exact (default: fp32)",
    )
    predicting.add_argument(
        "--knowledge",
        metavar="FILE",
        action="append",
        default=[],
        help="a CSV file of your own names and their sides; needs no training",
    )
    following = _Parser(add_help=False, parents=[predicting])
    following.add_argument(
        "--about",
        metavar="NAME",
        action="append",
        default=[],
        help="a person, organisation or other name to follow, known or not; repeatable",
    )
    as_json = _Parser(add_help=False)
    as_json.add_argument("--json", action="store_true", help="write JSON to standard output")

    fetch = verb("fetch", "Download corpora, and what models need, ahead of time.")
    fetch.add_argument(
        "names",
        metavar="NAME",
        nargs="+",
        help=f"{', '.join(READY_MADE)}, a preset, semeval, en_core_web_lg, ...",
    )

    prepare = verb("prepare", "Split, tokenise and link a corpus.", building)
    prepare.add_argument("--workers", metavar="N", type=_count, help="default: one for each CPU")

    verb("pretrain", "Learn entity and relation vectors; needs no labels.", building, fitting)

    verb(
        "train", "Prepare, pretrain, train and track a model.", building, fitting, starting, naming
    )

    purpose = "Make a fast model that imitates MODEL; needs no labels."
    verb("distil", purpose, model, _building(reading, "fast"), fitting, naming)

    tune = verb("tune", "Search for the best settings.", building, fitting, reusing)
    tune.add_argument("--trials", metavar="N", type=_count, default=12, help="default: 12")
    tune.add_argument("--space", metavar="FILE", help="YAML; by default heads and learning rate")

    evaluate = verb(
        "evaluate", "Measure a model on labelled articles.", predicting, reading, as_json
    )
    evaluate.add_argument("data", metavar="DATA", help=DATA)

    predict = verb(
        "predict", "Label articles; a large input uses every core.", predicting, reading, as_json
    )
    predict.add_argument("inputs", metavar="INPUT", nargs="+", help=DATA)
    predict.add_argument(
        "--out",
        metavar="FILE",
        help="your columns and the answers, as a new .csv, .tsv, .xlsx, .parquet, .json or .jsonl",
    )

    explain = verb("explain", "Show the evidence behind a label.", following, reading, as_json)
    explain.add_argument("inputs", metavar="INPUT", nargs="+", help=DATA)
    explain.add_argument(
        "--out",
        metavar="FILE.html",
        help="a new, self-contained page of one article, or of two side by side",
    )

    report = verb("report", "Compare a corpus's outlets, names and stories.", following, reading)
    report.add_argument(
        "--story-column", metavar="NAME", help="default: stories are told by their shared words"
    )
    report.add_argument("data", metavar="DATA", help=DATA)
    report.add_argument(
        "--out",
        metavar="FILE.html",
        required=True,
        help="a new file; its tables go in FILE-tables/",
    )

    score = verb("score", "Label a corpus into numbered files, resumably.", predicting, reading)
    score.add_argument("data", metavar="DATA", help=DATA)
    score.add_argument("--out", metavar="DIR", required=True, help="a new folder, or a URI")

    serve = verb("serve", "Answer over HTTP, and show the page.", predicting)
    serve.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1")
    serve.add_argument("--port", type=_port, default=8000, help="default: 8000")
    count = partial(serve.add_argument, type=_count, metavar="N")
    count("--min-replicas", default=1, help="default: 1")
    count("--max-replicas", help="default: one for each CPU")
    count("--queue-seconds", default=30, help="refuse what would wait longer (default: 30)")
    count(
        "--timeout-seconds",
        default=120,
        help="for an answer, plus one for each kB of the request (default: 120)",
    )

    verb("reproduce", "Run a table of the two papers.", _reproducing(), placing)
    return parser
