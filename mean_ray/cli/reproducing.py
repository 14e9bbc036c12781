"""The verb that reproduces a paper's table."""

from argparse import Namespace

from mean_ray.config.presets import chosen_settings
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.papers.budgets import BUDGETS
from mean_ray.papers.tables import TABLES, Row, Table
from mean_ray.progress import console
from mean_ray.storage import Location


def reproduce(arguments: Namespace) -> None:
    table, changes = TABLES[arguments.table], chosen_settings("default", arguments.set)
    rows, out = _rows(table, arguments.systems), Location.of(arguments.out)
    if out.exists() and not out.is_dir():
        raise MeanRayError(f"{out} is a file; --out takes a folder")
    corpus, test = (list(open_corpus(table.corpus + split)) for split in ("", ":test"))
    from mean_ray.papers.plan import Plan
    from mean_ray.training.recipe import pinned
    from mean_ray.workflows.reproduce import Reproduction

    allowance = BUDGETS[arguments.budget][table.corpus]
    plan = Plan(table, allowance, corpus, test, changes, arguments.folds, arguments.seeds)
    name = f"{arguments.table}-{arguments.budget}"
    reproduction = Reproduction(name, plan, [plan.line(row, pinned) for row in rows], out)
    console.print(reproduction.cost())
    if not arguments.dry_run:
        print(reproduction.run())
        console.print(f"Saved as {out / name}.md, .png and .json")


def _rows(table: Table, systems: str) -> list[Row]:
    known = list(dict.fromkeys(row.preset for row in table.rows))
    wanted = [name.strip() for name in systems.split(",") if name.strip()] or known
    if unknown := [name for name in wanted if name not in known]:
        raise MeanRayError(f"this table has no {unknown[0]!r}; choose from {', '.join(known)}")
    return [row for row in table.rows if row.preset in wanted]
