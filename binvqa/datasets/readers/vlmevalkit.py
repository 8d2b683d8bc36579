"""VLMEvalKit's result workbooks, and its benchmark TSV files."""

from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.cells import EmbeddedImage
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.table import Table

_MAX_REFERENCE_CHARACTERS = 64  # a shorter `image` cell is the index of the row that holds the image


class VlmEvalKitReader(Reader):
    """`answer` is the truth and `prediction` the reply. Its own reading, in `extracted`, is not used."""

    name = "VLMEvalKit"

    def read_table(self, document: Document) -> Table | None:
        table = document.table
        if table is None or not table.columns.keys() >= {"index", "question", "answer"}:
            return None
        images = table.get_texts(table.find("image"))
        has_images = any(len(image) > _MAX_REFERENCE_CHARACTERS and "." not in image for image in images[:100])
        if not has_images and not (document.is_workbook and "prediction" in table.columns):
            return None
        table.roles |= {"id": "index", "answer": "answer", "prediction": table.find("prediction")}
        if has_images:
            by_index = dict(zip(table.get_texts("index"), images, strict=True))
            contents = [by_index.get(image, image) for image in images]
            paths = table.get_texts(table.find("image_path"))
            table.set_role(
                "image",
                [
                    content and EmbeddedImage.from_content(content.encode(), path)
                    for content, path in zip(contents, paths, strict=True)
                ],
            )
        return table
