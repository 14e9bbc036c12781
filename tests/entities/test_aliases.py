import pyarrow as pa
import pytest

from mean_ray.entities.aliases import AliasTable, Entity
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

TABLE = AliasTable(
    {"annlee": Entity("Ann Lee", "person"), "ohio": Entity("Ohio", "other")},
    given_names=frozenset({"ann"}),
    ordinary_words=frozenset({"table"}),
)


@pytest.mark.parametrize("table", [TABLE, AliasTable()])
def test_survives_parquet(table, tmp_path):
    location = Location.of(tmp_path / "aliases.parquet")
    location.write_table(table.to_table())
    assert AliasTable.from_table(location.read_table()) == table


def test_merging_keeps_both_and_the_first_wins():
    other = AliasTable({"annlee": Entity("X", "other"), "acme": Entity("Acme", "organisation")})
    merged = TABLE.merged(other)
    assert merged.entities == {**TABLE.entities, "acme": Entity("Acme", "organisation")}
    assert merged.given_names == {"ann"}


@pytest.mark.parametrize(
    "columns", [{"name": ["a"]}, {"alias": ["a"], "kind": ["planet"], "title": ["A"]}]
)
def test_refuses_a_damaged_table(columns):
    with pytest.raises(MeanRayError, match="damaged"):
        AliasTable.from_table(pa.table(columns))
