"""The floor for preparation. It imports nothing else, which would slow json through the cycle collector."""

import json
import time
import zipfile


def merely_read(data, parse):
    """Inflates every member of every archive, and perhaps parses it. Returns the seconds."""
    started = time.perf_counter()
    for archive in sorted(data.glob("*.zip")):
        with zipfile.ZipFile(archive) as opened:
            for name in opened.namelist():
                content = opened.read(name)
                if parse:
                    json.loads(content)
    return time.perf_counter() - started
