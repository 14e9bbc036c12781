import ast
from pathlib import Path

import mean_ray

# A room may import from its own line and those below it.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"workflows"},
    {"serving"},
    {"cluster"},
    {"tracking", "address"},
    {"papers"},
    {"training"},
    {"predictor"},
    {"explain"},
    {"evaluation"},
    {"bundle"},
    {"systems"},
    {"models"},
    {"entities", "text"},
    {"work_folder"},
    {"corpus", "resources", "config"},
    {"answers", "storage", "manifest", "progress", "errors"},
]


def test_imports_run_one_way():
    depth = {room: number for number, rooms in enumerate(LAYERS) for room in rooms}
    package = Path(mean_ray.__file__).parent
    upward = [
        (str(file), node.module)
        for file in set(package.rglob("*.py")) - {package / "__init__.py"}
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("mean_ray.")
        if depth[node.module.split(".")[1]] < depth[Path(file.relative_to(package).parts[0]).stem]
    ]
    assert upward == []


def test_every_import_of_our_own_names_a_module():
    """Many are inside functions, which only a slow test reaches."""
    package = Path(mean_ray.__file__).parent
    places = {
        package.parent.joinpath(*node.module.split("."))
        for file in package.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("mean_ray.")
    }
    assert [one for one in places if not (one.is_dir() or one.with_suffix(".py").exists())] == []
