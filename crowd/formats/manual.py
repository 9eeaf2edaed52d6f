"""The manual's Markdown as HTML. Its links are written for a code host, and are turned into the site's addresses."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from PIL import Image

CONTENTS = "docs/README.md"
_RENAMED = {CONTENTS: "", "README.md": "about/", "CHANGELOG.md": "changelog/"}
_PARSER = MarkdownIt("js-default")


@dataclass(frozen=True)
class Link:
    title: str
    url: str
    description: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    html: str
    sections: list[Link]


@dataclass
class Part:
    """The pages for one kind of reader."""

    title: str
    pages: list[Link] = field(default_factory=list)


class Manual:
    def __init__(self, root: Path, url: str) -> None:
        """`root` is the folder that holds `docs`, and `url` is where the site serves it."""
        self.root, self.url = root, url
        # For each file that is served, its address below `url`.
        self.addresses = {"CITATION.cff": "CITATION.cff"}
        for file in (root / "docs").rglob("*.*"):
            name = file.relative_to(root / "docs").as_posix()
            self.addresses[f"docs/{name}"] = re.sub(r"\.md$", "/", name)
        self.addresses |= _RENAMED
        self.paths = {address: path for path, address in self.addresses.items()}
        self.parts = self._read_contents()
        self._pages: dict[str, Page] = {}

    def get_page(self, path: str) -> Page:
        if path not in self._pages:
            self._pages[path] = self._render(path)
        return self._pages[path]

    def _render(self, path: str) -> Page:
        tokens = self._parse(path)
        sections = _anchor_headings(tokens)
        # The first three tokens are the title, which the template sets.
        return Page(_get_text(tokens[1]), _render_html(tokens[3:]), sections)

    def _read_contents(self) -> list[Part]:
        """Each part is a heading and a list, whose items read `[Title](page.md): description`."""
        parts: list[Part] = []
        for opening, line in pairwise(self._parse(CONTENTS)):
            if opening.type == "heading_open" and opening.tag == "h2":
                parts.append(Part(_get_text(line)))
            elif parts and line.children:
                title, _, description = _get_text(line).partition(": ")
                parts[-1].pages.append(Link(title, str(line.children[0].attrs["href"]), description))
        return parts

    def _parse(self, path: str) -> list[Token]:
        tokens = _PARSER.parse((self.root / path).read_text("utf-8"))
        for line in tokens:
            if line.children:
                line.children = list(self._relink(line.children, path))
        return tokens

    def _relink(self, tokens: list[Token], path: str) -> Iterator[Token]:
        """A link to a file that the site does not serve, such as source code, leaves only its text."""
        is_served = True
        for token in tokens:
            if token.type == "image":
                source = _resolve(path, str(token.attrs["src"]))
                # With the size known, the page does not move away from its anchor as pictures load.
                with Image.open(self.root / source) as image:
                    token.attrs |= {"width": image.width, "height": image.height}
                token.attrs["src"] = self.url + self.addresses[source]
            elif token.type == "link_open":
                url = self._find_url(path, str(token.attrs["href"]))
                token.attrs["href"], is_served = url, bool(url)
            if is_served or token.type not in ("link_open", "link_close"):
                yield token

    def _find_url(self, path: str, href: str) -> str:
        link = urlsplit(href)
        if link.scheme or not link.path:
            return href
        address = self.addresses.get(_resolve(path, link.path))
        if address is None:
            return ""
        return self.url + address + href.removeprefix(link.path)


def _resolve(path: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))


def _get_text(line: Token) -> str:
    pieces = [" " if token.type == "softbreak" else token.content for token in line.children or []]
    return "".join(pieces)


def _anchor_headings(tokens: list[Token]) -> list[Link]:
    """Give every heading the anchor that GitHub gives it, and list the main sections."""
    sections = []
    n_uses: Counter[str] = Counter()
    for opening, line in pairwise(tokens):
        if opening.type != "heading_open":
            continue
        title = _get_text(line)
        name = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
        anchor = f"{name}-{n_uses[name]}" if n_uses[name] else name
        n_uses[name] += 1
        opening.attrs["id"] = anchor
        if opening.tag == "h2":
            sections.append(Link(title, f"#{anchor}"))
    return sections


def _render_html(tokens: list[Token]) -> str:
    """Wide tables and code scroll sideways, which a keyboard can do only if they take the focus."""
    for token in tokens:
        if token.type == "fence":
            token.attrs["tabindex"] = "0"
        # The content security policy forbids the inline style that aligns a column.
        if token.attrs.pop("style", "") == "text-align:right":
            token.attrs["class"] = "number"
    html: str = _PARSER.renderer.render(tokens, _PARSER.options, {})
    return html.replace("<table>", '<div class="scrolls" tabindex="0"><table>').replace("</table>", "</table></div>")
