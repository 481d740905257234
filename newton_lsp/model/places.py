"""Puts findings and report rows on the prims and properties that they are about."""

from dataclasses import dataclass

from newton_lsp.base.findings import Finding, Related, Severity, Site, Subject
from newton_lsp.physics.attributes.sources import source_site
from newton_lsp.stage.types import Prim, Scene
from newton_lsp.syntax.address import Address


@dataclass(frozen=True, slots=True)
class Places:
    scene: Scene
    file: str
    """The checked file. A prim is shown there if the file has a spec for it."""

    def prim(self, path: str | None) -> Prim | None:
        """Return the prim at a path, if any. Newton's labels and messages hold many strings that are no path."""
        return self.scene.prim(path) if path else None

    def site(self, path: str | None, name: str | None = None) -> Site:
        """Return the site of the property if it is authored, else of the prim, else of the checked file's header."""
        prim = self.prim(path)
        if prim is None:
            return Site(self.file, Address("/"))
        if name and name in prim.opinions:
            return prim.value_site(name)
        site = prim.site()
        in_file = [key.path for key in prim.specs if key.layer == self.file]
        return Site(self.file, Address(in_file[0])) if in_file and site.layer != self.file else site

    def definition(self, path: str | None) -> Site:
        """Return the site where a row's prim is defined, in whichever text layer that is."""
        prim = self.prim(path)
        return source_site(prim) if prim else self.site(path)

    def finding(
        self,
        code: str,
        severity: Severity,
        path: str | None,
        message: str,
        name: str | None = None,
        related: tuple[Related, ...] = (),
        subject: Subject = Subject.NONE,
    ) -> Finding:
        return Finding(code, severity, self.site(path, name), message, path, related=related, subject=subject)


def collider_name(path: str) -> str:
    """Return the end of a collider's path. Its own name alone is often just "Mesh"."""
    return "/".join(path.strip("/").split("/")[-2:])


def prim_name(path: str) -> str:
    return path.rpartition("/")[2]
