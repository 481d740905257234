"""Reads files from a git revision. It runs no filter or hook, and fetches nothing."""

import os
import re
import subprocess
from collections.abc import Container
from pathlib import Path

from newton_lsp.base.files import real_path
from newton_lsp.syntax.signatures import Signature, signature_of

_LFS_OBJECT = re.compile(rb"^oid sha256:([0-9a-f]{64})\r?$", re.MULTILINE)
_SUBMODULE = re.compile(rb"160000 (?:commit )?([0-9a-f]+)(?: 0)?\t([^\0]+)\0")


class GitError(Exception):
    """Its argument is a message for the user."""


class GitRevision:
    def __init__(self, name: str, folder: str, is_submodule: bool = False) -> None:
        """Find a revision of the repository around `folder`. An empty name stands for the index. Raises `GitError`."""
        self.name = name or "the index"
        self.absent_submodules: dict[str, str] = {}
        """The commit of each submodule that a read has led into and that is not checked out, by its folder."""
        # In a hook, git's variables name the outer repository.
        self._unset = _line(run_git(folder, "rev-parse", "--local-env-vars") or b"").split() if is_submodule else []
        top = run_git(folder, "rev-parse", "--show-toplevel", unset=self._unset)
        if top is None:
            raise GitError("this folder is in no git repository")
        self.top = real_path(_line(top))
        tree = self._git("rev-parse", "--verify", "--end-of-options", f"{name}^{{tree}}") if name else b""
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
        answer = self._git("cat-file", "--batch=%(objecttype)", "--follow-symlinks", stdin=request) or b""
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
        name, folder = pointer[1].decode(), _line(self._git("rev-parse", "--git-common-dir") or b"")
        return read_if_file(os.path.join(self.top, folder, "lfs", "objects", name[:2], name[2:4], name))

    def submodule_commit(self, folder: str) -> str | None:
        """Return the commit that is recorded for the submodule at an absolute path, or None if there is none there."""
        relative = Path(folder).relative_to(self.top).as_posix()
        listing = ("ls-tree", self._tree) if self._tree else ("ls-files", "--stage")
        entry = _SUBMODULE.fullmatch(self._git("--literal-pathspecs", *listing, "-z", "--", relative) or b"")
        return entry[1].decode() if entry and os.fsdecode(entry[2]) == relative else None

    def _from_submodule(self, relative: Path) -> bytes | None:
        for parent in reversed(relative.parents[:-1]):
            folder = os.path.join(self.top, parent)
            commit = self.submodule_commit(folder)
            if commit is None:
                continue
            if not os.path.exists(os.path.join(folder, ".git")):
                self.absent_submodules[folder] = commit
                return None
            try:
                submodule = GitRevision(commit, folder, is_submodule=True)
            except GitError:
                raise GitError(f"the submodule {parent} lacks its commit of {self.name}; fetch it") from None
            content = submodule.read(os.path.join(submodule.top, relative.relative_to(parent)))
            if submodule.absent_submodules:  # Its own commit fixes those of its submodules.
                self.absent_submodules[folder] = commit
            return content
        return None

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes | None:
        return run_git(self.top, *arguments, stdin=stdin, unset=self._unset)


def read_if_file(path: str) -> bytes | None:
    return Path(path).read_bytes() if os.path.isfile(path) else None


def run_git(folder: str, *arguments: str, stdin: bytes = b"", unset: Container[str] = ()) -> bytes | None:
    """Return a git command's output, or None if it fails. It does not get the environment variables in `unset`."""
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=environment, input=stdin, capture_output=True)
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    return done.stdout if done.returncode == 0 else None


def _line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")
