"""Decode a photo file into upright RGB pixels."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from binvqa.errors import DataError

MAX_BYTES = 256 * 2**20
MAX_PIXELS = 150_000_000  # a COCO photo has 0.4 million at most
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM")
JPEG_END = b"\xff\xd9"


def open_photo(data: bytes, name: str) -> Image.Image:
    """The photo in `data`, in RGB and upright. A file that cannot be used raises DataError, naming `name`."""
    with _opened(data, name) as photo:
        photo.load()
        ImageOps.exif_transpose(photo, in_place=True)
        return _to_rgb(photo)


def check_photo(data: bytes, name: str) -> None:
    """Raises as `open_photo` does, but trusts a JPEG whose start and end are sound, without decoding it."""
    with _opened(data, name) as photo:
        if photo.format != "JPEG" or not data.endswith(JPEG_END):
            photo.load()


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Image.Image]:
    if not data:
        raise DataError(f"{name}: the file is empty")
    if len(data) > MAX_BYTES:
        raise DataError(f"{name}: the file is too large: {len(data):,} bytes, and the limit is {MAX_BYTES:,}")
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns of odd metadata, and of sizes under our limit
            photo = Image.open(io.BytesIO(data), formats=FORMATS)  # reads only the header
            if photo.width * photo.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield photo
    except Image.DecompressionBombError:
        raise DataError(f"{name}: the photo is too large: the limit is {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise DataError(f"{name}: not an image in a known format ({', '.join(FORMATS)})") from None
    except MemoryError:
        raise  # says nothing about the file
    except Exception as error:  # Pillow's decoders raise many types
        raise DataError(f"{name}: the image is cut short or damaged ({error})") from error


def _to_rgb(photo: Image.Image) -> Image.Image:
    if photo.mode.startswith("I") or photo.mode == "F":  # Pillow would clip these at 255 rather than scale them
        white = 1 if photo.mode == "F" else 65535
        grey = np.nan_to_num(np.asarray(photo, dtype=np.float32)) * (255 / white)
        photo = Image.fromarray(grey.clip(0, 255).round().astype(np.uint8))
    if photo.has_transparency_data:
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    return photo.convert("RGB")
