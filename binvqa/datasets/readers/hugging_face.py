"""Parquet files as the Hugging Face hub ships them, with embedded images and class labels."""

from typing import Any

import pyarrow as pa

from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.cells import EmbeddedImage, convert_image_cell
from binvqa.datasets.readers.document import Document, convert_arrow_table
from binvqa.datasets.readers.table import Table
from binvqa.storage.formats import from_json


def _is_image_type(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) and {field.name for field in kind} == {"bytes", "path"}


class HuggingFaceReader(Reader):
    """An image is a struct of `bytes` and `path`, and `path` may be null. A class label indexes the schema's names."""

    name = "Hugging Face Parquet"

    def read_table(self, document: Document) -> Table | None:
        if not document.is_parquet:
            return None
        arrow = document.arrow
        image_columns = [field.name for field in arrow.schema if _is_image_type(field.type)]
        metadata = from_json((arrow.schema.metadata or {}).get(b"huggingface", b"{}"), dict[str, Any], document.path)
        if not image_columns and not metadata:
            return None
        table = convert_arrow_table(arrow.drop_columns(image_columns), document.path)
        for name in image_columns:  # cell by cell, so that no second copy of the images is held
            table.columns[name] = [convert_image_cell(cell.as_py()) for cell in arrow[name]]
        for name, feature in metadata.get("info", {}).get("features", {}).items():
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel" and name in table.columns:
                names = dict(enumerate(feature.get("names", ())))
                table.columns[name] = [names.get(cell, cell) for cell in table.columns[name]]
        if "image" in image_columns and (sources := table.find("image_source")):
            for index, (image, name) in enumerate(zip(table.columns["image"], table.get_texts(sources), strict=True)):
                if isinstance(image, EmbeddedImage) and name:
                    table.columns["image"][index] = EmbeddedImage(name, image.digest)
        return table
