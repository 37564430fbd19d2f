"""SHA-256, loaded when it is first used.

`hashlib` brings OpenSSL with it, which would add 3 MB to every watcher.
Most hash nothing while their turn runs.
"""

from io import BufferedReader


def sha256_of(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()


def sha256_of_file(file: BufferedReader) -> str:
    import hashlib

    return hashlib.file_digest(file, "sha256").hexdigest()
