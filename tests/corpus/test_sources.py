import json
import pickle
import tarfile

import pyarrow as pa
import pytest
from moto.server import ThreadedMotoServer
from pyarrow import fs

from mean_ray.corpus.article import Article
from mean_ray.corpus.shards import articles_of, table_of
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def test_each_pass_reads_afresh_also_after_pickling(tmp_path):
    write(tmp_path, {"a.txt": "First."})
    corpus = pickle.loads(pickle.dumps(open_corpus(str(tmp_path / "a.txt"))))
    assert list(corpus) == [Article("First.", id="a.txt")]
    write(tmp_path, {"a.txt": "Second."})
    assert list(corpus) == [Article("Second.", id="a.txt")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("semval", "did you mean semeval[?]"),
        ("Sample", "did you mean sample[?]"),
        ("alsides:test", "did you mean allsides:test[?]"),
        ("nwes.csv", "did you mean news.csv[?]"),
        ("no/such/place", "not a file, a folder or a named corpus"),
        ("sample:dev", "use sample:train or sample:test"),
        ("basil:test", "use basil:train"),
        ("empty", "holds no articles"),
        ("", "DATA is empty"),
    ],
)
def test_a_wrong_name_fails_at_once(tmp_path, monkeypatch, data, message):
    write(tmp_path, {"news.csv": "text\nWords.\n", "empty/.keep": ""})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MeanRayError, match=message):
        open_corpus(data)


def test_a_folder_named_like_a_corpus_needs_a_choice(tmp_path, monkeypatch):
    write(tmp_path, {"sample/a.txt": "Mine."})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MeanRayError, match=r"\./sample for the path, or sample:train for"):
        open_corpus("sample")
    assert [article.text for article in open_corpus("./sample")] == ["Mine."]
    assert len(list(open_corpus("sample:train"))) == 480


def test_a_folder_is_read_by_name_with_distinct_ids(tmp_path):
    articles = {
        "b.csv": "id,text\n1,Two.\n",
        "a.md": "One.",
        "corpus.json": [{"text": "Three."}],
        "old/a.md": "Four.",
        "old/b.csv": "id,text\n1,Five.\n",
    }
    write(tmp_path, {**articles, "_SUCCESS": "", "photo.JPG": "", ".git/config": ""})
    assert [(article.id, article.text) for article in open_corpus(str(tmp_path))] == [
        ("a.md", "One."),
        ("b.csv:1", "Two."),
        ("corpus.json:1", "Three."),
        ("old/a.md", "Four."),
        ("old/b.csv:1", "Five."),
    ]


@pytest.mark.parametrize("name", ["story.docx", "story.parquet", "story.csv", "story"])
def test_an_unreadable_file_keeps_its_place_in_a_folder(tmp_path, name):
    write(tmp_path, {"a.txt": "One.", name: "Two,2\nand,more", "z.txt": "Three."})
    first, unreadable, last = open_corpus(str(tmp_path))
    assert (first.text, unreadable.id, last.text) == ("One.", name, "Three.")
    assert name in unreadable.refusal


def test_reading_errors_survive_a_shard():
    articles = [Article("One.", "1"), Article("", "2", error="line 3: broken")]
    assert articles_of(table_of(articles)) == articles


def test_a_storage_uri_is_read_and_its_credentials_are_never_shown(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    try:
        host, port = server.get_host_and_port()
        options = f"endpoint_override={host}:{port}&scheme=http&region=us-east-1"

        def uri(path):
            return f"s3://name:hush@news/{path}?{options}&allow_bucket_creation=true"

        filesystem, _ = fs.FileSystem.from_uri(uri(""))
        filesystem.create_dir("news")
        Location.of(uri("in/a.csv")).write_bytes(b"text\nOne.\n")
        Location.of(uri("in/b.parquet")).write_table(pa.table({"text": ["Two."]}))
        corpus = open_corpus(uri("in"))
        assert corpus.name == "s3://news/in"
        assert list(corpus) == [Article("One.", id="a.csv:1"), Article("Two.", id="b.parquet:1")]
        with pytest.raises(MeanRayError, match=r"^s3://news/gone.csv does not exist$"):
            open_corpus(uri("gone.csv"))
    finally:
        server.stop()


def test_allsides_training_is_every_article_outside_the_test_outlets(tmp_path, monkeypatch):
    splits = {
        "test": ["politics.blogs.a.example", "news.co.uk"],
        "train": ["www.a.example", "online.b.example"],
        "unlisted": ["sport.co.uk"],
    }
    for split, hosts in splits.items():
        listing = "ID\tbias\n" + "".join(f"{host}\t0\n" for host in hosts)
        write(tmp_path / "allsides/data", {f"splits/media/{split}.tsv": listing})
        for host in hosts:
            record = {"content": "Hi .", "content_original": "Hi.", "bias_text": "left"}
            record |= {"ID": host, "url": f"https://{host}/1", "source_url": host}
            write(tmp_path / "allsides/data", {f"jsons/{host}.json": record})
    monkeypatch.setenv("MEAN_RAY_DATA", str(tmp_path))
    assert [(a.outlet, a.text, a.label) for a in open_corpus("allsides")] == [
        ("b.example", "Hi.", "left"),
        ("sport.co.uk", "Hi.", "left"),
    ]
    assert [a.outlet for a in open_corpus("allsides:test")] == ["a.example", "news.co.uk"]


def test_basil_ids_are_file_stems(tmp_path, monkeypatch):
    record = {"source": "NYT", "title": "T", "body-paragraphs": [["One. ", "Two."], ["Three."]]}
    write(tmp_path / "basil", {"articles/2019/e_1.json": record, "annotations/2019/e_1.json": {}})
    monkeypatch.setenv("MEAN_RAY_DATA", str(tmp_path))
    assert list(open_corpus("basil")) == [
        Article("One. Two.\n\nThree.", id="e_1", title="T", outlet="nytimes.com")
    ]


def test_both_real_allsides_layouts_agree(real_data, tmp_path, monkeypatch):
    tables = {name: set(open_corpus(name)) for name in ("allsides", "allsides:test")}
    assert [len(articles) for articles in tables.values()] == [10_405, 1_300]
    with tarfile.open(real_data / "allsides/original-layout-sample.tar.xz") as archive:
        archive.extractall(tmp_path / "allsides", filter="data")
    monkeypatch.setenv("MEAN_RAY_DATA", str(tmp_path))
    assert set(open_corpus("allsides:test")) <= tables["allsides:test"]
    # The extract's test split lacks some of the test outlets.
    outlets = {article.outlet for article in tables["allsides:test"]}
    training = {article for article in open_corpus("allsides") if article.outlet not in outlets}
    assert training
    assert training <= tables["allsides"]


@pytest.mark.usefixtures("real_data")
def test_the_real_basil():
    articles = list(open_corpus("basil"))
    assert len({article.id for article in articles}) == 300
    assert len({article.outlet for article in articles}) == 3
    assert not any(article.refusal or article.label for article in articles)
