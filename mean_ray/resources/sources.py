"""Where each named resource comes from, and how to tell that it is whole."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PIPELINE_VERSION = "3.8.0"
PIPELINE_CHECKSUMS = {
    "en_core_web_sm": "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
    "en_core_web_md": "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c",
    "en_core_web_lg": "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
}


@dataclass(frozen=True)
class Download:
    """A file to fetch: a full URL or, with `channel`, a path in that conda channel."""

    address: str
    sha256: str | None = None
    channel: str | None = None
    # What to call the file, if not what its address does.
    name: str = ""


@dataclass(frozen=True)
class Source:
    folder: str
    """Its name under $MEAN_RAY_DATA."""
    contents: tuple[str, ...]
    downloads: tuple[Download, ...]
    root: str = ""
    """The folder, among the unpacked downloads, that holds `contents`."""
    other_contents: tuple[str, ...] = ()
    """A second layout that is just as good."""
    check: Callable[[Path], bool] | None = None
    """Stands in for a checksum where the publisher's is unknown or may change."""

    def is_in(self, folder: Path) -> bool:
        layouts = filter(None, (self.contents, self.other_contents))
        return any(all((folder / name).exists() for name in layout) for layout in layouts)


def _pipeline(name: str, sha256: str) -> Source:
    package = f"noarch/spacy-model-{name}-{PIPELINE_VERSION}-pyhd8ed1ab_0.conda"
    return Source(
        folder=name,
        contents=("config.cfg", "meta.json", "ner", "vocab"),
        downloads=(Download(package, sha256, channel="conda-forge"),),
        root=f"site-packages/{name}/{name}-{PIPELINE_VERSION}",
    )


def _repository(owner: str, name: str, commit: str) -> tuple[tuple[Download, ...], str]:
    archive = Download(f"https://github.com/{owner}/{name}/archive/{commit}.tar.gz")
    return (archive,), f"{name}-{commit}"


def _has_semeval_test(folder: Path) -> bool:
    return all((folder / name).read_bytes().count(b"<article ") == 628 for name in _SEMEVAL_TEST)


def _has_allsides(folder: Path) -> bool:
    """Whether every article of the released test set is there."""
    split = folder / "data/splits/media/test.tsv"
    ids = [line.split()[0] for line in split.read_bytes().splitlines()[1:] if line.strip()]
    return len(ids) == 1300 and all(
        (folder / f"data/jsons/{i.decode()}.json").exists() for i in ids
    )


def _has_basil(folder: Path) -> bool:
    parts = (folder / "articles", folder / "annotations")
    return all(len(list(part.glob("*/*.json"))) == 300 for part in parts)


def _has_newsmtsc(folder: Path) -> bool:
    return all(b"sentence_normalized" in (folder / name).read_bytes() for name in _NEWSMTSC)


def _has_anno_lexical(folder: Path) -> bool:
    return all((folder / name).read_bytes().endswith(b"PAR1") for name in _ANNO_LEXICAL)


def _has_legislators(folder: Path) -> bool:
    return all(b"wikipedia" in (folder / name).read_bytes() for name in _LEGISLATORS)


_SEMEVAL_TEST = ("articles-test-byarticle-20181207.xml", "ground-truth-test-byarticle-20181207.xml")
_SEMEVAL_TRAINING = {
    "articles-training-byarticle-20181122": (
        "62b4a71275ef2724faddc74d6ff3d782ee9898c732cd66119c7976f6f5168990"
    ),
    "ground-truth-training-byarticle-20181122": (
        "0c02f4c33317287758e6fbbc976cbfd7a0978923899ddf30cb9dd2cd740af43c"
    ),
}
_LEGISLATORS_URL = (
    "https://raw.githubusercontent.com/unitedstates/congress-legislators/"
    "61c9ce6a4b093e76e1244a53ada21d8d30981f42"
)
_LEGISLATORS = ("executive.json", "legislators-current.csv", "legislators-historical.csv")
_NEWSMTSC_URL = (
    "https://raw.githubusercontent.com/fhamborg/NewsMTSC/b9d9b79704ed1b35cecaf1d7c2343dc1bd734fb7/"
    "NewsSentiment/experiments/default/datasets"
)
# Each file's name here, and its path there.
_NEWSMTSC = {"train.jsonl": "newsmtsc-rw/train.jsonl"} | {
    f"{kind}-{split}.jsonl": f"newsmtsc-{kind}/{split}.jsonl"
    for kind in ("rw", "mt")
    for split in ("dev", "test")
}
_ANNO_LEXICAL_URL = (
    "https://raw.githubusercontent.com/Media-Bias-Group/llm-annotations-annomatic/"
    "d6298d3d4e706005a56ab313dff401a9fd9f4aa1/annomatic-dataset/data/training"
)
_ANNO_LEXICAL = ("anno-lexical-train.parquet", "anno-lexical-dev.parquet")
_BIAS, _MPQA = "npov_lexicon.txt", "subjclueslen1-HLTEMNLP05.tff"

SOURCES = {
    "semeval": Source(
        "semeval",
        tuple(f"{stem}.xml" for stem in _SEMEVAL_TRAINING),
        tuple(
            Download(f"https://zenodo.org/record/1489920/files/{stem}.zip", sha256)
            for stem, sha256 in _SEMEVAL_TRAINING.items()
        ),
    ),
    "semeval:test": Source(
        "semeval",
        _SEMEVAL_TEST,
        tuple(
            Download(f"https://zenodo.org/record/5776081/files/{Path(name).stem}.zip")
            for name in _SEMEVAL_TEST
        ),
        check=_has_semeval_test,
    ),
    "allsides": Source(
        "allsides",
        ("data/jsons", "data/splits"),
        *_repository(
            "ramybaly", "Article-Bias-Prediction", "ced8111a720948e6a410e52031ace99c4e53f096"
        ),
        other_contents=("train.parquet", "test.parquet"),
        check=_has_allsides,
    ),
    "basil": Source(
        "basil",
        ("articles", "annotations"),
        *_repository("launchnlp", "BASIL", "4fdbc4f68d5ddae648990063cb6dd11424d96222"),
        check=_has_basil,
    ),
    "newsmtsc": Source(
        "newsmtsc",
        tuple(_NEWSMTSC),
        tuple(Download(f"{_NEWSMTSC_URL}/{path}", name=name) for name, path in _NEWSMTSC.items()),
        check=_has_newsmtsc,
    ),
    "anno-lexical": Source(
        "anno-lexical",
        _ANNO_LEXICAL,
        tuple(Download(f"{_ANNO_LEXICAL_URL}/{name}") for name in _ANNO_LEXICAL),
        check=_has_anno_lexical,
    ),
    "legislators": Source(
        "legislators",
        _LEGISLATORS,
        tuple(Download(f"{_LEGISLATORS_URL}/{name}") for name in _LEGISLATORS),
        check=_has_legislators,
    ),
    "bias-lexicon": Source(
        "lexicons",
        (_BIAS,),
        (
            Download(
                "https://raw.githubusercontent.com/rpryzant/neutralizing-bias/"
                f"b7b42e71d211b4f9a757a5e8d9aa98236fb733ec/src/lexicons/{_BIAS}",
                "46e8263c85c4c8717ad91353814efe8b5aac0bdeb7cc9596f767d72877f3485a",
            ),
        ),
        other_contents=("bias-lexicon.txt",),
    ),
    "mpqa": Source(
        "lexicons",
        (_MPQA,),
        (
            Download(
                "https://raw.githubusercontent.com/launchnlp/POLITICS/"
                "5c4b3cbc0008f617da6ecb781bc7512d2df8c50f/"
                f"lexicon/subjectivity_clues_hltemnlp05/{_MPQA}",
                "0703a3e4f535aefd899ea23be5e04785b8b4f29b88956d2c9ecf451b54d3f473",
            ),
        ),
    ),
    **{name: _pipeline(name, sha256) for name, sha256 in PIPELINE_CHECKSUMS.items()},
}
