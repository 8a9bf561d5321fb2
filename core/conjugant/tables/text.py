"""Bytes into text, for data files and spec files alike."""

import codecs

import webencodings  # type: ignore[import-untyped]

from conjugant.errors import InvalidInput


def decode(content: bytes, encoding: str | None = None) -> str:
    """The text as its byte-order mark declares it, else in `encoding`, by default UTF-8.

    Nothing is guessed: the same bytes are sound text in most of Windows' code pages.
    """
    try:
        codec = codecs.lookup(encoding or "utf-8")
        "".encode(codec.name)  # Refuses codecs that are not for text, such as zlib.
        return webencodings.decode(content, webencodings.Encoding(codec.name, codec), "strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"line {line} is not {error.encoding} text (byte 0x{error.object[error.start]:02x}); "
            "save the file as UTF-8, or name its encoding, such as cp1252 for Western Windows",
            "encoding",
        ) from None
    except (LookupError, ValueError):
        raise InvalidInput(
            f"unknown encoding {encoding!r}; try utf-8, utf-16-le or cp1252", "encoding"
        ) from None
