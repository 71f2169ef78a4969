"""Reads a page of `sonde view` without a browser."""

import base64
import re
import zlib


def contents(page):
    """All that a page holds of its profile."""
    blocks = re.findall(r'data-block="[\w.]+">([^<]*)<', page.read_text())
    assert blocks
    return b"".join(zlib.decompress(base64.b64decode(block)) for block in blocks)
