"""Which encoding a file is in. chardet decides, for the config and for data alike."""

import chardet

HEAD_BYTES = 200_000


def encoding_of(head: bytes) -> str:
    """Detects it from a file's first bytes. ASCII is reported as UTF-8, since accents may come later.

    >>> encoding_of(b"age,income"), encoding_of("age,income".encode("utf-16"))
    ('utf-8', 'utf-16')
    """
    name = chardet.detect(head, max_bytes=HEAD_BYTES, compat_names=False)["encoding"]
    if not name:
        raise UnicodeError("not text")
    return "utf-8" if name == "ascii" else name
