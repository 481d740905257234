"""Reads files from a git revision. It runs no filter or hook, and fetches nothing."""

import os
import re
import subprocess
from pathlib import Path

from newton_lsp.base.files import real_path
from newton_lsp.syntax.signatures import Signature, signature_of

_LFS_OBJECT = re.compile(rb"^oid sha256:([0-9a-f]{64})\r?$", re.MULTILINE)


class GitError(Exception):
    """Its argument is a message for the user."""


class GitRevision:
    def __init__(self, name: str, folder: str) -> None:
        """Find a revision of the repository around `folder`. An empty name stands for the index. Raises `GitError`."""
        self.name = name or "the index"
        top = _git(folder, "rev-parse", "--show-toplevel")
        if top is None:
            raise GitError("this folder is in no git repository")
        self.top = real_path(_line(top))
        tree = _git(folder, "rev-parse", "--verify", "--end-of-options", f"{name}^{{tree}}") if name else b""
        if tree is None:
            raise GitError(f"git knows no revision {name}")
        self._tree = _line(tree)

    def holds(self, path: str) -> bool:
        """Return whether an absolute path lies inside the repository."""
        return Path(path).is_relative_to(self.top)

    def read(self, path: str) -> bytes | None:
        """Return what the file at an absolute path in the repository held, or None if there was no such file."""
        relative = Path(path).relative_to(self.top)
        if "\n" in path:
            return None
        request = os.fsencode(f"{self._tree}:{relative.as_posix()}\n")
        answer = _git(self.top, "cat-file", "--batch=%(objecttype)", "--follow-symlinks", stdin=request) or b""
        kind, _, content = answer.removesuffix(b"\n").partition(b"\n")
        if kind == b"blob":
            return self._from_lfs(content) or content
        if kind.startswith(b"symlink "):  # The link leads out of the repository.
            return read_if_file(os.path.join(self.top, os.fsdecode(content)))
        return self._from_submodule(relative)

    def _from_lfs(self, content: bytes) -> bytes | None:
        """Return the file that a Git LFS pointer stands for, if it has been downloaded."""
        pointer = _LFS_OBJECT.search(content) if signature_of(content) is Signature.LFS_POINTER else None
        if pointer is None:
            return None
        name, folder = pointer[1].decode(), _line(_git(self.top, "rev-parse", "--git-common-dir") or b"")
        return read_if_file(os.path.join(self.top, folder, "lfs", "objects", name[:2], name[2:4], name))

    def _from_submodule(self, relative: Path) -> bytes | None:
        for parent in reversed(relative.parents[:-1]):
            folder = os.path.join(self.top, parent)
            if os.path.exists(os.path.join(folder, ".git")):
                commit = _git(self.top, "rev-parse", "--verify", f"{self._tree}:{parent.as_posix()}")
                if commit is None:
                    return None
                try:
                    submodule = GitRevision(_line(commit), folder)
                except GitError:
                    raise GitError(f"the submodule {parent} lacks its commit of {self.name}; fetch it") from None
                return submodule.read(os.path.join(submodule.top, relative.relative_to(parent)))
        return None


def read_if_file(path: str) -> bytes | None:
    return Path(path).read_bytes() if os.path.isfile(path) else None


def _git(folder: str, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Return a git command's output, or None if it fails."""
    environment = os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=environment, input=stdin, capture_output=True)
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    return done.stdout if done.returncode == 0 else None


def _line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")
