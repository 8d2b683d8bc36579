"""An SVG picture as a file of any kind."""

import base64
import io
from collections.abc import Iterable
from pathlib import Path

import matplotlib
import resvg_py
from PIL import Image

from binvqa.errors import BinvqaError
from binvqa.storage import locate
from binvqa.storage.outputs import write_output

KINDS = ("png", "svg", "pdf", "jpg", "jpeg")
_FONT = Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans.ttf"  # the same on every machine
_SAVED_ZOOM = 2  # sharp enough to print


def encode(picture: str, kind: str, zoom: int = 1) -> bytes:
    if kind == "svg":
        return picture.encode()
    png = resvg_py.svg_to_bytes(picture, background="white", zoom=zoom, skip_system_fonts=True, font_files=[str(_FONT)])
    return png if kind == "png" else encode_image(Image.open(io.BytesIO(png)), "PDF" if kind == "pdf" else "JPEG")


def encode_image(image: Image.Image, pillow_format: str) -> bytes:
    file = io.BytesIO()
    image.convert("RGB").save(file, pillow_format, quality=88)
    return file.getvalue()


def as_uri(data: bytes, kind: str) -> str:
    return f"data:image/{'svg+xml' if kind == 'svg' else kind};base64,{base64.b64encode(data).decode()}"


def data_uri(picture: str, kind: str) -> str:
    return as_uri(encode(picture, kind), kind)


def save_picture(picture: str, file: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Write the SVG `picture` to `file`, in the format of its suffix. The files `inputs` are never replaced."""
    if (kind := str(file).rpartition(".")[2].lower()) not in KINDS:
        raise BinvqaError(f"{file}: a picture's name must end in one of {', '.join(KINDS)}")
    write_output(locate(file), encode(picture, kind, _SAVED_ZOOM), map(locate, inputs))
