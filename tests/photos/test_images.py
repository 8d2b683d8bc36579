import io
import struct
import zlib
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from binvqa.errors import DataError
from binvqa.photos import images
from binvqa.photos.images import check_photo, open_photo


def saved(photo, kind, **options):
    file = io.BytesIO()
    photo.save(file, kind, **options)
    return file.getvalue()


def solid(mode, colour):
    return Image.new(mode, (8, 6), colour)


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        (saved(solid("L", 70), "JPEG"), (70, 70, 70)),
        (saved(solid("1", 1), "PNG"), (255, 255, 255)),
        (saved(solid("I;16", 100 * 257), "PNG"), (100, 100, 100)),
        (saved(solid("I;16B", 100 * 257), "TIFF"), (100, 100, 100)),
        (saved(solid("F", 0.2), "TIFF"), (51, 51, 51)),
        (saved(solid("P", (10, 200, 30)), "GIF"), (10, 200, 30)),
        (saved(solid("P", (10, 200, 30)), "PNG", transparency=0), (255, 255, 255)),
        (saved(solid("CMYK", (0, 255, 255, 0)), "JPEG"), (255, 0, 0)),
        (saved(solid("RGBA", (255, 0, 0, 128)), "PNG"), (255, 127, 127)),
        (saved(solid("LA", (0, 0)), "PNG"), (255, 255, 255)),
    ],
    ids=["grey", "1-bit", "16-bit", "big-endian", "float", "palette", "clear palette", "cmyk", "rgba", "clear grey"],
)
def test_every_mode_becomes_rgb(data, colour):
    photo = open_photo(data, "a")
    assert (photo.mode, photo.size) == ("RGB", (8, 6))
    np.testing.assert_allclose(photo.getpixel((3, 3)), colour, atol=1)


def test_exif_rotation_is_applied(photo):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned a quarter clockwise
    data = saved(photo.transpose(Image.Transpose.ROTATE_90), "PNG", exif=exif)
    np.testing.assert_array_equal(open_photo(data, "a"), photo)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP"])
@pytest.mark.parametrize("read", [open_photo, check_photo])
def test_a_cut_file_is_refused(photo, kind, read):
    data = saved(photo, kind)
    with pytest.raises(DataError, match=r"cat\.img: .*cut short"):
        read(data[: len(data) // 2], "cat.img")


def test_only_a_doubtful_jpeg_is_decoded_to_be_checked(photo):
    data = saved(photo, "JPEG")
    with patch.object(JpegImageFile, "load") as load:
        check_photo(data, "a")
        assert not load.called
        check_photo(data + b"a camera's notes", "a")
        assert load.called


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"<html>Not found</html>", "not an image")])
def test_other_files_are_refused(data, cause):
    with pytest.raises(DataError, match=rf"cat\.jpg: .*{cause}"):
        open_photo(data, "cat.jpg")


@pytest.mark.parametrize("side", [13_000, 60_000])  # under and over Pillow's own limit
def test_too_many_pixels_are_refused_from_the_header(side):
    data = saved(solid("L", 0), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(DataError, match=r"big\.png: .*too large"):
        open_photo(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:], "big.png")


def test_too_many_bytes_are_refused(photo, monkeypatch):
    monkeypatch.setattr(images, "MAX_BYTES", 100)
    with pytest.raises(DataError, match="too large"):
        open_photo(saved(photo, "PNG"), "a")
