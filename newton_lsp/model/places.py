"""Puts findings and report rows on the prims and properties that they are about."""

from dataclasses import dataclass, field
from typing import Any

from pxr import Sdf

from newton_lsp.base.findings import Finding, Related, Severity, Site, Subject, Tag
from newton_lsp.model.authored import lineage
from newton_lsp.stage.layers import name_of
from newton_lsp.stage.sites import site_of
from newton_lsp.syntax.address import Address, Part


@dataclass(slots=True)
class Places:
    stage: Any
    file: str
    """The checked file, whose opinions are preferred."""
    _sites: dict[tuple[str, str | None], Site] = field(default_factory=dict)

    def prim(self, path: str | None) -> Any:
        """The prim at a path, or None. Newton's labels and messages hold many strings that are no path."""
        if not path or not path.startswith("/") or not Sdf.Path.IsValidPathString(path):
            return None
        prim = self.stage.GetPrimAtPath(path)
        return prim if prim and not prim.IsPseudoRoot() else None

    def site(self, path: str | None, name: str | None = None) -> Site:
        """The property if it is authored, else the prim, else the header of the checked file."""
        if path is None:
            return Site(self.file, Address("/"))
        if (path, name) not in self._sites:
            prim = self.prim(path)
            authored = name if name and prim.GetProperty(name).IsAuthored() else None
            self._sites[path, name] = site_of(prim, authored, prefer_layer=self.file)
        return self._sites[path, name]

    def metadata(self, key: str) -> Site:
        """A field of the stage, which only the root layer can set."""
        return Site(name_of(self.stage.GetRootLayer()), Address("/", Part.METADATA, key))

    def placement(self, path: str, other: str) -> Site:
        """Where the checked file puts a prim relative to another: the asset that it refers to is not at fault."""
        shared = Sdf.Path(path).GetCommonPrefix(Sdf.Path(other))
        for prim in lineage(self.prim(path)):
            if prim.GetPath() == shared:
                break
            if not prim.IsInstanceProxy() and (site := self.site(str(prim.GetPath()))).layer == self.file:
                return site
        return self.site(path)

    def finding(
        self,
        code: str,
        severity: Severity,
        path: str | None,
        message: str,
        name: str | None = None,
        related: tuple[Related, ...] = (),
        tag: Tag | None = None,
        subject: Subject = Subject.NONE,
    ) -> Finding:
        return Finding(code, severity, self.site(path, name), message, path, related=related, tag=tag, subject=subject)


def short(path: str) -> str:
    """The last name of a path."""
    return path.rpartition("/")[2]
