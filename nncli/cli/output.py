"""Results go to standard output or a file, and everything else to standard error."""

import os
import sys
from pathlib import Path
from typing import Any

from nncli.report.terminal import Screen

FAILED, REFUSED, DIVERGED, UNMET = 1, 2, 3, 4  # exit codes

out, err = Screen("stdout"), Screen("stderr")


def print_bytes(content: bytes) -> None:
    """What a program will read does not depend on the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def print_json(values: Any) -> None:
    from nncli.store import files

    print_bytes(files.to_json(values).encode(errors="replace"))


def print_paths(*paths: str | Path) -> None:
    print_bytes(b"".join(os.fsencode(path) + b"\n" for path in paths))


def deliver(content: bytes, output: Path | None) -> None:
    """Print the content, or write it whole to the file that --output names."""
    from nncli.store import files

    if output is None or str(output) in ("-", "/dev/stdout"):
        print_bytes(content)
    elif output.exists() and not output.is_file():  # a pipe or a device must not be replaced
        output.write_bytes(content)
    else:
        files.write(output.resolve() if output.is_symlink() else output, content)
