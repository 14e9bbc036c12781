"""The files that `predict --out` writes."""

import csv
import datetime
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mean_ray
from mean_ray.cli.main import main
from mean_ray.cli.output import write_answers
from mean_ray.corpus.readers import read_rows
from mean_ray.corpus.sources import open_corpus
from mean_ray.storage import Location
from tests.pages import TEXT

ANSWER = {"label": "a", "probabilities": {"a": 0.75, "b": 0.25}, "aspects": []}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(rows, out):
    Location.of("in.jsonl").write_bytes("\n".join(map(json.dumps, rows)).encode())
    return convert("in.jsonl", out)


def convert(data, out):
    records = open_corpus(data).records()
    write_answers(((r, {"id": r.article.id, **ANSWER}) for r in records), False, out)
    return list(read_rows(Location.of(out)))


@pytest.mark.parametrize("packing", ["", ".gz"])
@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "json", "jsonl"])
def test_own_columns_come_first_and_unchanged(suffix, packing):
    own = {"label": " Mine ", "id": "007", "body": TEXT, "note": 'é, "x"\t'}
    (row,) = save([own], f"out.{suffix}{packing}")
    assert list(row.items())[:5] == [*own.items(), ("predicted_label", "a")]


def test_the_file_written_is_named(capsys):
    save([{"text": TEXT}], "out.csv")
    printed = capsys.readouterr()
    assert "Wrote " in printed.err and "out.csv" in printed.err and not printed.out


def test_a_bad_row_keeps_its_place_and_is_counted(small, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (tmp_path / "in.csv").write_text(f'Ref;Story\n1;"{TEXT}"\n2;Too;many\n3;Short.\n')
    options = ["--out", "out.csv", "--text-column", "story"]
    assert main(["predict", str(small.model), "in.csv", *options]) == 0
    assert "Refused 2 of 3" in capsys.readouterr().err
    with (tmp_path / "out.csv").open(newline="") as file:
        good, wide, short = csv.DictReader(file)
    (answer,) = mean_ray.load(small.model).predict(TEXT)
    assert (good["Story"], good["predicted_label"], good["error"]) == (TEXT, answer["label"], "")
    assert float(good["probability_left"]) == pytest.approx(answer["probabilities"]["left"])
    assert list(wide.values())[:5] == ["2", "Too", "many", "2", ""]
    assert "line 7: the row has 3" in wide["error"]
    assert "too short" in short["error"]


def test_a_late_column_and_one_named_like_ours_are_kept():
    first, second = save([{"text": "A"}, {"text": "B", "Error": "mine"}], "out.csv")
    assert (first["error"], second["error"], second["mean_ray_error"]) == ("", "mine", "")
    assert second["mean_ray_predicted_label"] == "a"


def test_formulas_stay_text():
    cells = {"text": "=1+1", "=a": "+A1", "b": "-A1", "c": "@SUM(A1)", "d": "#N/A", "e": "-3.5"}
    (row,) = save([cells], "out.csv")
    assert list(row.values())[:6] == ["'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "#N/A", "-3.5"]
    assert "'=a" in row
    convert("in.jsonl", "out.xlsx")
    header, saved = openpyxl.load_workbook("out.xlsx").active.iter_rows(max_col=6)
    assert {name.value: cell.value for name, cell in zip(header, saved, strict=True)} == cells
    assert {cell.data_type for cell in header + saved} == {"s"}


def test_a_workbook_loses_nothing_to_its_limits(monkeypatch, capsys):
    text = "Long 😀 \x0b\r" * 9000
    (row,) = save([{"text": text, "id": 2**60 + 1}], "out.xlsx")
    assert (row["text"], row["id"]) == (text, str(2**60 + 1))
    assert "longer ones go on" in capsys.readouterr().err
    monkeypatch.setattr("mean_ray.cli.writers.SHEET_ROWS", 2)
    Location.of("in.csv").write_bytes(b"story,text\nA,a\nB,b\nC,c\n")
    records = open_corpus("in.csv").records()
    write_answers(((r, {"id": r.article.id, **ANSWER}) for r in records), False, "many.xlsx")
    sheets = openpyxl.load_workbook("many.xlsx")
    assert [[cell.value for cell in s["A"]] for s in sheets] == [
        ["story", "A", "B"],
        ["story", "C"],
    ]


def test_parquet_keeps_types_and_turns_mixed_ones_into_text(monkeypatch):
    own = {"text": "A", "n": 7, "day": datetime.date(2020, 3, 14), "tags": ["x"], "by": {"a": 1}}
    pq.write_table(pa.Table.from_pylist([own]), "in.parquet")
    assert own.items() <= convert("in.parquet", "out.parquet")[0].items()
    monkeypatch.setattr("mean_ray.cli.writers._BATCH_ROWS", 1)
    rows = save([{"text": "A", "n": 1, "e": {}}, {"text": "B\ud83d", "n": "x"}], "mixed.parquet")
    assert [list(row.values())[:3] for row in rows] == [["A", "1", "{}"], ["B\ufffd", "x", None]]
