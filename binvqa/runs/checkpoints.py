"""What an unfinished step has saved of its progress: cache/<stage>/<key>/checkpoint.

The step's key is in the path, so a checkpoint can never serve other code, data or settings. Its first line holds a
checksum of the rest. That shows damage, and proves to `clean` that the file is binvqa's own.
"""

from concurrent.futures import Future, ThreadPoolExecutor

from isal import isal_zlib

from binvqa.storage import Location

CHECKPOINT, FORMAT = "checkpoint", 1


def _first_line(data: bytes) -> bytes:
    return f"binvqa checkpoint {FORMAT} {len(data)} {isal_zlib.crc32(data):08x}\n".encode()


class Checkpoint:
    def __init__(self, unit: Location) -> None:
        self.file, self._used = unit / CHECKPOINT, False
        self._writer, self._writing = ThreadPoolExecutor(1), list[Future[None]]()

    def read(self) -> bytes | None:
        """None if there is no sound one."""
        self._used = True
        line, end, data = (self.file.read_if_present() or b"").partition(b"\n")
        return data if line + end == _first_line(data) else None

    def write(self, data: bytes) -> None:
        """In the background, so that training does not wait for S3."""
        self._wait()
        self._used = True
        self._writing.append(self._writer.submit(lambda: self.file.write(_first_line(data) + data)))

    def discard(self) -> None:
        self._wait()
        if self._used:
            self.file.delete()

    def _wait(self) -> None:
        while self._writing:
            self._writing.pop().result()
