"""Drawings in today's CSS, as design programs and people write them."""

import base64

from tests.tagged_images import PATCHES, tag_avif, tag_png

NAMES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
SQUARE = 'x="4" y="4" width="12" height="12"'
WEB_PAGE = '<div xmlns="http://www.w3.org/1999/xhtml" style="background:red;height:20px"/>'


def draw(body, root=""):
    return f'<svg {NAMES} viewBox="0 0 20 20" {root}>{body}</svg>'.encode()


def fill(colour):
    return draw(f'<g fill="teal" color="orange"><rect {SQUARE} fill="{colour}"/></g>')


def style(sheet, own='fill="teal"'):
    return draw(f'<style>{sheet}</style><g><rect {SQUARE} class="a" {own}/><circle id="b" r="4" cx="16" cy="4"/></g>')


def embed(content, kind):
    address = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    return draw(f'<image width="20" height="20" preserveAspectRatio="none" xlink:href="{address}"/>')


COLOURS = [
    *("rgb(255 0 0 / 100%)", "rgb(10% 50% 90% / .5)", "RGB(9,200,90)", "rgba(200.5, 20, 90, 40%)", "#f0a8", "#C04080"),
    *("hsl(120deg 100% 25%)", "hsl(.6turn 60 50)", "hwb(200 20% 10%)", "lab(50 40 -30)", "lch(60% 50 130)"),
    *("oklch(70% 0.15 30)", "oklch(0.7 0.35 150)", "oklab(0.6 -0.1 0.1)", "color(display-p3 0.8 0.3 0.2)"),
    *("color(srgb-linear .2 .4 .6)", "RebeccaPurple", "currentcolor", "transparent"),
    *("var(--none, gold)", "var(--none)", "null", "", "url(#none) oklch(70% 0.15 30)"),
]
DRAWN = {f"fill {colour}": fill(colour) for colour in COLOURS} | {
    "variables": style(
        ":root{--h:200;--c:hsl(var(--h) 80% 40%)} g{--h:0} .a{fill:var(--c)} #b{fill:hsl(var(--h) 80% 40%)}"
    ),
    "a cycle": style("g{--a:var(--b);--b:var(--a)} .a{fill:var(--a, red)}"),
    "selectors": style("g > :nth-child(2){fill:red} rect:not(#b){fill:blue} .a:hover{fill:lime} .a ~ circle{r:3px}"),
    "priorities": style(".a{fill:red!important} #b{fill:blue} circle{fill:lime}", 'style="fill:gold"'),
    "dark mode": style("@media screen{.a{fill:red}} @media (prefers-color-scheme: dark){.a{fill:blue}}"),
    "transforms": style(".a{transform:rotate(.1turn) translateX(2px);transform-origin:10px 10px}"),
    "geometry": style(".a{width:6px;rx:3px;stroke:oklch(50% .2 270);stroke-width:2px;opacity:50%}"),
    "shadow": style(".a{filter:drop-shadow(2px 2px 0 rgb(255 0 0 / 50%))}"),
    "background": draw(f"<rect {SQUARE}/>", 'style="background:hsl(40deg 90% 60%)"'),
    "gradient": draw(
        '<linearGradient id="g"><stop stop-color="oklch(70% .15 30)"/>'
        '<stop offset="1" style="stop-color:lab(50 0 -50)"/>'
        f'</linearGradient><rect {SQUARE} style="fill:url(&quot;#g&quot;)"/>'
    ),
    "copies": draw(f'<defs><rect id="r" {SQUARE} fill="var(--c)"/></defs><use xlink:href="#r"/>', 'style="--c:red"'),
    "Illustrator": draw(
        '<switch><foreignObject requiredExtensions="http://ns.adobe.com/AdobeIllustrator/10.0/" width="1" height="1">'
        f'<data/></foreignObject><rect {SQUARE} fill="red"/></switch>'
    ),
    "embedded SVG": embed(fill("oklch(70% 0.15 30)"), "svg+xml"),
    "embedded gamma": embed(tag_png(gamma=1, pixels=PATCHES[:, :64]), "png"),
    "embedded AVIF": embed(tag_avif(12, 13, pixels=PATCHES[:, :64].copy()), "avif"),
}
# By what the refusal quotes.
REFUSED = {
    "foreignObject": draw(f"<foreignObject {SQUARE}>{WEB_PAGE}</foreignObject>"),
    "color-mix(in srgb, red, blue)": fill("color-mix(in srgb, red, blue)"),
    "rgb(from red b g r)": fill("rgb(from red b g r)"),
    "rec2020": fill("color(rec2020 0.5 0.4 0.3)"),
    "Highlight": fill("Highlight"),
    "calc(2px + 3px)": style(".a{width:calc(2px + 3px)}"),
    "stroke-width: 0.2rem": style(".a{stroke:red;stroke-width:0.2rem}"),
    "clip-path: circle(40%)": style(".a{clip-path:circle(40%)}"),
    "rotate: 20deg": style(".a{rotate:20deg}"),
    "translate(20%)": style(".a{transform:translate(20%)}"),
    "transform-box: fill-box": style(".a{transform-box:fill-box;transform-origin:center;transform:rotate(45deg)}"),
    "non-scaling-stroke": style("", 'stroke="red" stroke-width="3" vector-effect="non-scaling-stroke"'),
    "@media (min-width: 9px)": style("@media (min-width: 9px){.a{fill:red}}"),
    "@layer": style("@layer x{.a{fill:red}}", ""),
    "inside another": style("g{.a{fill:red}}"),
    "<use>": draw(f'<defs><rect id="r" {SQUARE} fill="var(--c)"/></defs><use href="#r" style="--c:red"/>'),
}
