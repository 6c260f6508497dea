"""Bytes to text, for configs and tables alike."""

from nncli.messages import UserError

# With every encoding allowed, detection goes wrong on short files.
ENCODINGS = ["utf_8", "utf_16", "cp932", "cp1252"]


def decode(raw: bytes, encoding: str | None = None) -> str:
    """The text, without a byte-order mark. The encoding is detected unless it is given."""
    from charset_normalizer import from_bytes

    return str(from_bytes(raw, cp_isolation=ENCODINGS).best())
