import re
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup
from django.urls import get_resolver
from markdown_it import MarkdownIt

from crowd.formats.manual import Link, Manual
from crowd.web.help import open_manual, render_help_link
from crowd.web.help_sections import SECTIONS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]


def list_links(html):
    tags = BeautifulSoup(html, "html.parser").select("a, img")
    links = [tag.get("href") or tag["src"] for tag in tags]
    return [link for link in links if not urlsplit(link).scheme]


def test_on_a_code_host_every_link_finds_its_file_and_every_picture_is_used():
    links = [(page, link) for page in PAGES for link in list_links(MarkdownIt("js-default").render(page.read_text()))]
    files = {(page.parent / urlsplit(link).path).resolve() for page, link in links}
    assert [file for file in files if not file.exists()] == []
    assert set(ROOT.glob("docs/images/*")) - files == set()


def test_without_a_login_every_link_in_help_and_to_it_finds_its_section(client):
    replies = {f"/help/{address}": client.get(f"/help/{address}") for address in open_manual().paths}
    assert {reply.status_code for reply in replies.values()} == {200}
    pages = {url: reply.text for url, reply in replies.items() if not reply.streaming}
    assert len(pages) == len(PAGES)
    assert set(pages) <= set(list_links(pages["/help/"])), "docs/README.md lists every page"

    places = set(replies) | {"/"}
    for url, html in pages.items():
        places |= {f"{url}#{anchor}" for anchor in re.findall(r'<h\d id="([^"]+)"', html)}
    links = {(url, urljoin(url, link)) for url, html in pages.items() for link in list_links(html)}
    sections = [("help_sections.py", section) for section in SECTIONS]
    for template in ROOT.glob("templates/**/*.html"):
        for section in re.findall(r"{% help_link [\"']([^\"']+)", template.read_text()):
            sections.append((template.name, section))
    links |= {(source, *list_links(render_help_link(section))) for source, section in sections}
    broken = sorted(f"{source}: {link}" for source, link in links if link not in places)
    assert not broken, "\n".join(broken)


def test_a_studys_pages_link_to_their_own_sections(researcher, site):
    assert {name for names in SECTIONS.values() for name in names} <= get_resolver().reverse_dict.keys()
    study = researcher.launch()
    for tail, section in {"": "collecting/", "consent/": "presentation/#consent", "results/": "results/"}.items():
        page = BeautifulSoup(site.get(f"/studies/{study.slug}/{tail}").text, "html.parser")
        assert page.select_one(".study-header .help-link")["href"] == f"/help/{section}"


@pytest.mark.parametrize("address", ["nothing/", "tutorial.md", "images/", "../pyproject.toml", "%2e%2e/LICENSE"])
def test_help_serves_nothing_but_the_manual(client, address):
    assert client.get(f"/help/{address}").status_code == 404


def test_an_address_may_lack_its_last_slash(client):
    assert client.get("/help/privacy").url == "/help/privacy/"


def test_a_page_gets_the_anchors_of_github_and_the_addresses_of_the_site(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "README.md").write_text("# Help\n\n## Start\n\n- [A `page`](page.md): in\n  short")
    (tmp_path / "docs" / "page.md").write_text(
        "# Title\n## 1. What's in `report.json`?\n## Größe & t-STE\n## Title\n"
        "[Papers](../README.md#references), [code](../setup.py), [web](https://example.org/a.md), <b>\n\n"
        "| n |\n|--:|\n| 1 |"
    )
    manual = Manual(tmp_path, "/help/")
    page = manual.get_page("docs/page.md")
    assert manual.parts[0].pages == [Link("A page", "/help/page/", "in short")]
    assert [section.url for section in page.sections] == ["#1-whats-in-reportjson", "#größe--t-ste", "#title-1"]
    links = '<a href="/help/about/#references">Papers</a>, code, <a href="https://example.org/a.md">web</a>, &lt;b&gt;'
    assert links in page.html
    assert '<td class="number">1</td>' in page.html
