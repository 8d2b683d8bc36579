"""Code that a user names as file.py:name, such as a model or a Tune callback.

The driver reads the file, and the modules beside it that it imports. Their text travels to the workers, so a node
needs no copy, and an edit during a job changes nothing. Code is never read from a run or a cache.
"""

import sys
import traceback
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, spec_from_loader
from pathlib import Path
from typing import Any, Self

from binvqa.engine.keys import code_key, digest, read_code
from binvqa.errors import BinvqaError
from binvqa.user_inputs import file_key, package_key, strings_in, strings_in_code

MAX_BYTES = 2**20  # of one file
_NAMED_FILE = "binvqa_user_code"  # its module name; the file's own might hide an installed package


def names_code(text: str) -> bool:
    """Whether this is meant as file.py:name, and not as one of our own names."""
    return ".py:" in text or text.endswith(".py")


@dataclass(frozen=True)
class UserCode:
    file: str  # as the user typed it
    name: str
    sources: dict[str, str]  # by path from the file's folder; the file itself comes first
    _file_keys: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def read(cls, named: str) -> Self:
        file, colon, name = named.strip().rpartition(":")
        if not colon or not name.isidentifier():
            raise BinvqaError(f"{named}: write it as file.py:Name")
        path = Path(file).expanduser()
        if not path.is_file():
            raise BinvqaError(f"{file}: no such file")
        sources, waiting = {}, [Path(path.name)]
        while waiting:
            if (relative := waiting.pop()).as_posix() not in sources:
                text, imports = _read(path.parent / relative, ".".join(relative.parent.parts))
                sources[relative.as_posix()] = text
                waiting += [found for module in sorted(imports) for found in _files_of(module, path.parent)]
        return cls(file, name, sources)

    @cached_property
    def own_key(self) -> str:
        """Of the user's files alone. Comments and layout do not count, nor do the named file's name and place."""
        return digest([self.name, [read_code(text).key for text in self.sources.values()]])

    @cached_property
    def key(self) -> str:
        """Also of what the files import, and of the data files that they name."""
        imports = {module for text in self.sources.values() for module in read_code(text).imports}
        own = {Path(path).parts[0].removesuffix(".py") for path in self.sources}
        packages = {name: package_key(name) for name in {module.partition(".")[0] for module in imports} - own}
        files = [self.files_key(strings_in_code(text), Path(path).parent) for path, text in self.sources.items()]
        return digest([self.own_key, sorted({code_key(module) for module in imports}), packages, files])

    def files_key(self, values: Any, within: Path = Path()) -> list[str]:
        """Of the files that any text among the values names. Each is read once, so a key stays the same in a job."""
        folder, keys = Path(self.file).expanduser().parent / within, []
        for text in strings_in(values):
            if (place := f"{within}:{text}") not in self._file_keys:
                self._file_keys[place] = file_key(text, folder)
            keys.append(self._file_keys[place])
        return [key for key in keys if key]

    def load(self) -> Any:
        """What the name stands for. Its file runs once in a process, unless other user code is loaded in between."""
        if _IMPORTER.code is None or _IMPORTER.code.sources != self.sources:
            _IMPORTER.serve(self)
        try:
            module = import_module(_NAMED_FILE)
        except Exception as error:
            raise BinvqaError(f"{self.file} failed when it was imported: {self.explain(error)}") from error
        if not hasattr(module, self.name):
            raise BinvqaError(f"{self.file} defines no {self.name}")
        return getattr(module, self.name)

    def last_line(self, error: Exception) -> str:
        """The last place in the user's own code that led to the error, if there is one."""
        files = {str(Path(self.file).parent / path) for path in self.sources}
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
        return f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else ""

    def explain(self, error: Exception) -> str:
        return f"{type(error).__name__}: {error} ({self.last_line(error) or self.file})"


def _read(file: Path, package: str) -> tuple[str, set[str]]:
    """A file's text, and the modules that it imports."""
    if file.stat().st_size > MAX_BYTES:
        raise BinvqaError(f"{file}: larger than {MAX_BYTES:,} bytes, the limit for a file of code")
    try:
        text = decode_source(file.read_bytes())
        return text, read_code(text, package).imports
    except (SyntaxError, ValueError) as error:
        raise BinvqaError(f"{file}: not valid Python: {error}") from error


def _files_of(module: str, folder: Path) -> list[Path]:
    """The files in the folder that importing this module runs."""
    parts = module.split(".")
    if not module or parts[0] == "binvqa":  # a file may lie beside a clone's package
        return []
    stems = [Path(*parts[:length]) for length in range(1, len(parts) + 1)]
    files = [file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py"))]
    return [file for file in files if (folder / file).is_file()]


class _Importer(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """Imports one user's modules from their text."""

    def __init__(self) -> None:
        self.code: UserCode | None = None
        self.files: dict[str, str] = {}  # by module
        self.texts: dict[str, str] = {}  # by file

    def serve(self, code: UserCode) -> None:
        for module in self.files:
            if getattr(sys.modules.get(module), "__loader__", None) is self:
                del sys.modules[module]
        folder, (named, *others) = Path(code.file).parent, map(Path, code.sources)
        packages = [parent / "__init__.py" for path in others for parent in path.parents[:-1]]
        modules = {".".join(path.with_suffix("").parts).removesuffix(".__init__"): path for path in packages + others}
        self.files = {module: str(folder / path) for module, path in (modules | {_NAMED_FILE: named}).items()}
        self.code, self.texts = code, {str(folder / path): text for path, text in code.sources.items()}
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(self, fullname: str, *_: Any) -> ModuleSpec | None:
        return spec_from_loader(fullname, self) if fullname in self.files else None

    def get_filename(self, fullname: str) -> str:
        return self.files[fullname]

    def get_source(self, fullname: str) -> str:
        return self.texts.get(self.files[fullname], "")

    def get_data(self, path: str) -> str:  # type: ignore[override]
        """As text, so that a coding line is not applied twice. A package without __init__.py has an empty one."""
        return self.texts.get(path, "")


_IMPORTER = _Importer()
