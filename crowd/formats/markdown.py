"""Researchers' Markdown as HTML that runs no script and loads nothing from elsewhere."""

from functools import lru_cache

from markdown_it import MarkdownIt

_PARSER = MarkdownIt("js-default").disable("image")


# Every annotator gets the same few texts.
@lru_cache(maxsize=100)
def render_markdown(text: str) -> str:
    tokens = _PARSER.parse(text)
    for token in tokens:
        # The page has its own h1.
        if token.type in ("heading_open", "heading_close") and token.tag == "h1":
            token.tag = "h2"
        for link in (child for child in token.children or [] if child.type == "link_open"):
            link.attrs |= {"target": "_blank", "rel": "noopener"}
    return _PARSER.renderer.render(tokens, _PARSER.options, {})
