"""Cache keys: a hash of a stage's arguments, of the source that it runs, and of the libraries that shape its result."""

import ast
import hashlib
import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

_ROOT = Path(__file__).parents[2]
_NOT_DATA = re.compile(r"(^|/)(\.|__pycache__)|(\.py|\.md|~)$")
# These move values about without shaping any; settings reach a stage as arguments.
_PLUMBING = re.compile(r"binvqa($|\.(config|errors|progress|user_code|engine|storage(?!\.formats))\b)")
_STAGES = "binvqa.pipeline."  # a module there has several stages, and each counts by the code that it reaches
_LIBRARIES = {name: name for name in ("gensim", "matplotlib", "numpy", "scipy", "spacy", "torch", "transformers")}
_LIBRARIES |= {"sklearn": "scikit-learn", "PIL": "pillow", "rapidfuzz": "rapidfuzz", "resvg_py": "resvg-py"}
_PLAIN = (str, int, float, bool, bytes, type(None))


def digest(value: Any) -> str:
    """An object with a `key` counts as that: whatever decides its content, as opposed to where it lies."""
    encoded = msgspec.json.encode(_keys(value), order="sorted", enc_hook=lambda model: model.model_dump())
    return hashlib.sha256(encoded).hexdigest()[:24]


def _keys(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
    if hasattr(value, "key"):
        return _keys(value.key)
    if isinstance(value, dict):
        return {name: _keys(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_keys(item) for item in value]
    if is_dataclass(value):
        return {field.name: _keys(getattr(value, field.name)) for field in fields(value)}
    return value


@cache
def library_version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


class Code(NamedTuple):
    key: str
    imports: set[str]  # modules, or names that may be modules


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yields the statements that run. On the way it removes those that cannot: docstrings, and imports for mypy."""
    if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        node.body = []
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        if isinstance(block := getattr(node, field, None), list):
            block[:] = [s for s in block if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]
            for statement in block:
                yield statement
                yield from _statements(statement)


def _imported(statement: ast.AST, package: str) -> dict[str, str]:
    """The full name of each thing that an import statement binds."""
    if isinstance(statement, ast.Import):
        return {alias.asname or alias.name: alias.name for alias in statement.names}
    if not isinstance(statement, ast.ImportFrom):
        return {}
    start = package.rsplit(".", statement.level - 1)[0] if statement.level else ""
    origin = ".".join(filter(None, [start, statement.module]))
    return {alias.asname or alias.name: f"{origin}.{alias.name}".lstrip(".") for alias in statement.names}


def _code(tree: ast.AST, package: str) -> Code:
    """Code counts by its syntax tree, so comments and layout do not."""
    imports = {name for statement in _statements(tree) for name in _imported(statement, package).values()}
    return Code(digest(ast.dump(tree)), imports)


def read_code(text: str, package: str = "") -> Code:
    return _code(ast.parse(text), package)


def _data_files(source: Path) -> list[Path]:
    """A module has the files of its own name, such as library.csv. A package has all others in it."""
    folder, files = source.parent, []
    for entry in folder.iterdir():
        owner = folder / f"{entry.name.partition('.')[0]}.py"
        if entry.suffix == ".py" or source != (owner if owner.exists() else folder / "__init__.py"):
            continue
        if entry.is_file():
            files.append(entry)
        elif entry.name != "__pycache__" and not (entry / "__init__.py").exists():
            files += [file for file in entry.rglob("*") if file.is_file()]
    return [file for file in files if not _NOT_DATA.search(file.relative_to(folder).as_posix())]


def _source(module: str) -> Path | None:
    path = _ROOT.joinpath(*module.split("."))
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


@cache
def _definitions(module: str) -> dict[str, Code]:
    """Each top-level name of a module of stages, with the other names that it uses."""
    source, package, found = _source(module), module.rpartition(".")[0], dict[str, Code]()
    for statement in ast.parse(source.read_bytes()).body if source else ():
        found |= {name: Code("", {origin}) for name, origin in _imported(statement, package).items()}
        if isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Assign | ast.AnnAssign):
            code, names = _code(statement, package), [n for n in ast.walk(statement) if isinstance(n, ast.Name)]
            code.imports.update(f"{module}.{name.id}" for name in names)
            assigned = [name.id for name in names if isinstance(name.ctx, ast.Store)]
            found |= dict.fromkeys([statement.name] if hasattr(statement, "name") else assigned, code)
    return found


@cache
def _find(name: str) -> Code | None:
    """A module with its data files, or one name in a module of stages."""
    parent, _, last = name.rpartition(".")
    if parent.startswith(_STAGES):
        return _definitions(parent).get(last)
    if not (source := _source(name)):
        return Code("", {parent})  # a name in a module
    code = read_code(source.read_text("utf-8"), name if source.stem == "__init__" else parent)
    data = {str(file.relative_to(_ROOT)): hashlib.sha256(file.read_bytes()).hexdigest() for file in _data_files(source)}
    return Code(digest([code.key, data]), code.imports | {parent})


@cache
def code_key(start: str) -> str:
    """Covers a stage, module or package, the packages that hold it, and all that they use, without importing any."""
    sources, libraries, waiting = {}, set(), [start]
    while waiting:
        name = waiting.pop()
        if (top := name.partition(".")[0]) != "binvqa":
            libraries.add(top)
        elif name not in sources and not _PLUMBING.match(name) and (found := _find(name)):
            sources[name] = found.key
            waiting += found.imports
    versions = {name: library_version(_LIBRARIES[name]) for name in libraries & _LIBRARIES.keys()}
    return digest([{name: key for name, key in sources.items() if key}, versions])


def source_key() -> str:
    """Of the whole package, for a run's record: edits rarely come with a new version number."""
    return digest([file.read_text("utf-8") for file in sorted((_ROOT / "binvqa").rglob("*.py"))])[:8]
