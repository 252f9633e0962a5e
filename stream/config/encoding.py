"""Which encoding a file is in. chardet decides, for the config and for data alike."""

import chardet

HEAD_BYTES = 200_000


def encoding_of(head: bytes) -> str:
    """From a file's first bytes. ASCII is named as the UTF-8 that it is part of: accents may come later.

    >>> encoding_of(b"age,income"), encoding_of("age,income".encode("utf-16"))
    ('utf-8', 'utf-16')
    """
    name = chardet.detect(head, max_bytes=HEAD_BYTES, compat_names=False)["encoding"]
    if not name:
        raise UnicodeError("not text")
    return "utf-8" if name == "ascii" else name
