"""The parser of every command's arguments."""

import argparse
import os
from collections.abc import Sequence
from typing import NoReturn

from newton_lsp.cli.streams import printable


class Parser(argparse.ArgumentParser):
    def parse_in_any_order(self, words: Sequence[str]) -> argparse.Namespace:
        """Parse flags that may stand between the paths. All words after `--` are paths."""
        end = words.index("--") if "--" in words else len(words)
        # `parse_intermixed_args` forgets a `--`, so a path that looks like a flag is respelt.
        paths = [
            os.path.join(os.curdir, word) if word.startswith("-") and word != "-" else word for word in words[end + 1 :]
        ]
        return self.parse_intermixed_args([*words[:end], *paths])

    def error(self, message: str) -> NoReturn:
        super().error(printable(message))
