"""Settings as users write them, in YAML or JSON, to plain values. config.py checks those."""

from collections import Counter
from itertools import islice
from typing import Any

import yaml

from binvqa.errors import BinvqaError
from binvqa.storage import locate
from binvqa.storage.formats import to_text

MAX_BYTES, MAX_DEPTH, MAX_VALUES = 2**16, 10, 10_000


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        """A few lines of aliases can stand for billions of values, or for a list that holds itself."""
        level = [node]
        for _ in range(MAX_DEPTH):
            level = list(islice((child for parent in level for child in _children(parent)), MAX_VALUES))
            if len(level) == MAX_VALUES:
                raise yaml.YAMLError(f"it has {MAX_VALUES:,} values or more")
        if level:
            raise RecursionError
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML would let the later of two values win in silence."""
        for key, count in Counter(setting_name(str(key.value)) for key, _ in node.value).most_common(1):
            if count > 1:
                raise yaml.YAMLError(f"{key!r} is set twice")
        return {setting_name(str(key)): value for key, value in super().construct_mapping(node, deep).items()}


def _whole_number(_: yaml.SafeLoader, node: yaml.ScalarNode) -> int | str:
    """YAML would read 010 as 8, and 1:30 as 90."""
    return int(node.value) if node.value.isdigit() else node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _whole_number)


def _children(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [child for pair in node.value for child in pair]
    return node.value if isinstance(node, yaml.SequenceNode) else []


def setting_name(typed: str) -> str:
    """Max-Epochs is max_epochs."""
    return "_".join(typed.lower().replace("-", " ").split())


def parse_yaml(text: str, source: str) -> Any:
    try:
        return yaml.load(text.expandtabs(2).replace(":\N{NO-BREAK SPACE}", ": "), _Loader)
    except RecursionError:
        raise BinvqaError(f"{source}: nested {MAX_DEPTH} levels deep or more, which no setting is") from None
    except (yaml.YAMLError, ValueError) as error:  # the second for a date that does not exist
        raise BinvqaError(f"{source}: not valid YAML: {' '.join(str(error).split())}") from error


def read_settings_file(file: str) -> dict[str, Any]:
    with locate(file).open() as opened:
        if len(data := opened.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise BinvqaError(f"{file}: over the limit of {MAX_BYTES:,} bytes for a settings file")
    values = parse_yaml(to_text(data, file), file) or {}
    if not isinstance(values, dict):
        raise BinvqaError(f"{file}: expected lines of `setting: value`")
    return values
