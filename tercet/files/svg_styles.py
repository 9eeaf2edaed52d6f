"""Rewrites an SVG's styles in the plain terms that resvg knows, and refuses those that it would draw wrongly.

resvg passes over a selector, a colour or a unit that it does not know, and says nothing.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2
from coloraide import Color

from tercet.errors import Refusal

COLOURS = {"fill", "stroke", "color", "stop-color", "flood-color", "lighting-color", "background-color"}
COLOUR_FUNCTIONS = {"rgb", "rgba", "hsl", "hsla", "hwb", "lab", "lch", "oklab", "oklch", "color"}
NEWER_COLOUR = re.compile(r"((ok)?(lab|lch)|color)\(", re.IGNORECASE)
GRADIENT_STEPS = 32
COLOUR_WORDS = {"none", "inherit", "context-fill", "context-stroke"}
# A browser takes them from the style or from the attributes, and resvg only from the attributes.
GEOMETRY = {"x", "y", "cx", "cy", "r", "rx", "ry", "width", "height"}
FILTERS = {"blur", "brightness", "contrast", "drop-shadow", "grayscale", "hue-rotate", "invert", "opacity"}
FILTERS |= {"saturate", "sepia"}
UNITS = {"px", "pt", "pc", "mm", "cm", "in", "em", "ex", "deg"}
# The properties whose values are checked. resvg gets the others as they are.
DRAWN = re.compile(r"(fill|stroke|stop|flood|font|marker|mask)(-.*)?|opacity|filter|clip-path|transform-origin")
# What only a browser draws, with the values that change nothing.
NOT_DRAWN = {
    **dict.fromkeys(("rotate", "scale", "translate", "offset-path", "d", "background-image"), ("none",)),
    **dict.fromkeys(("text-shadow", "text-transform"), ("none",)),
    "transform-box": ("view-box",),
    "color-interpolation": ("auto", "srgb"),
}
# The style of a standard screen in light mode.
MEDIA = {"all": True, "screen": True, "print": False}
MEDIA |= {"(prefers-color-scheme:light)": True, "(prefers-color-scheme:dark)": False}
SKIPPED_RULES = {"charset", "font-face", "import", "keyframes", "-webkit-keyframes", "page"}
TRANSFORMS = {name.lower(): name + "({})" for name in ("matrix", "translate", "scale", "rotate", "skewX", "skewY")}
TRANSFORMS |= {"translatex": "translate({} 0)", "translatey": "translate(0 {})"}
TRANSFORMS |= {"scalex": "scale({} 1)", "scaley": "scale(1 {})"}
# To the pixels and degrees of the attribute.
TRANSFORM_UNITS = {"": 1, "px": 1, "deg": 1, "turn": 360, "rad": 57.29578, "grad": 0.9}


class Declaration(NamedTuple):
    name: str
    value: str
    is_important: bool = False


def refuse_feature(feature: str) -> Refusal:
    shortened = " ".join(feature.split())[:80]
    return Refusal(f"It uses “{shortened}”, which Tercet cannot draw as a browser does. Save it as a PNG.")


def get_tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def get_link(element: Element) -> str:
    return element.get("href") or element.get("{http://www.w3.org/1999/xlink}href", "")


def simplify_styles(root: Element) -> None:
    """Give each element its own style, without style sheets and variables."""
    matcher = cssselect2.Matcher()
    for sheet in root.iter():
        if get_tag(sheet) == "style":
            if _applies(sheet.get("media") or "all"):
                _add_rules(matcher, sheet.text or "")
            sheet.text = None
    wrappers = list(cssselect2.ElementWrapper.from_xml_root(root).iter_subtree())
    # Selectors may ask for attributes, so all are matched before any changes.
    cascades = [_list_declarations(wrapper, matcher) for wrapper in wrappers]
    own: dict[Element, Mapping[str, str]] = {}
    inherited: dict[Element, Mapping[str, str]] = {}
    styles, has_variables = {}, set()
    for wrapper, declarations in zip(wrappers, cascades, strict=True):
        element = wrapper.etree_element
        inherited[element] = own[wrapper.parent.etree_element] if wrapper.parent else {}
        own[element] = _define_variables(declarations, inherited[element])
        if any("var(" in one.value for one in declarations):
            has_variables.add(element)
        styles[element] = _choose_values(declarations, own[element], is_root=element is root)
        _write_style(element, styles[element])
    by_link = {f"#{element.get('id')}": element for element in styles}
    for element in styles:
        if get_tag(element).endswith("Gradient"):
            _add_stops(element, styles)
        original = by_link.get(get_link(element))
        if get_tag(element) != "use" or original is None:
            continue
        # A copy takes its variables from the place where it is used, and resvg has one style for all copies.
        if own[element] != inherited[original] and has_variables.intersection(original.iter()):
            raise refuse_feature("var() that changes with each <use>")
    _check_strokes(root)


def _applies(media: str) -> bool:
    query = re.sub(r"\s|screen\s+and", "", media.lower())
    if query not in MEDIA:
        raise refuse_feature(f"@media {media}")
    return MEDIA[query]


def _add_rules(matcher: Any, sheet: Any) -> None:
    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule":
            declarations = _parse_declarations(rule.content)
            try:
                for selector in cssselect2.compile_selector_list(rule.prelude):
                    matcher.add_selector(selector, declarations)
            except cssselect2.SelectorError as error:
                raise refuse_feature(tinycss2.serialize(rule.prelude)) from error
        elif rule.type == "at-rule" and rule.lower_at_keyword not in SKIPPED_RULES:
            if rule.lower_at_keyword != "media":
                raise refuse_feature(f"@{rule.at_keyword}")
            if _applies(tinycss2.serialize(rule.prelude)):
                _add_rules(matcher, rule.content or [])


def _parse_declarations(block: Any) -> list[Declaration]:
    declarations = []
    for part in tinycss2.parse_blocks_contents(block, skip_comments=True, skip_whitespace=True):
        if part.type == "declaration":
            name = part.name if part.name.startswith("--") else part.lower_name
            declarations.append(Declaration(name, tinycss2.serialize(part.value).strip(), part.important))
        elif part.type != "error":
            raise refuse_feature("a style rule inside another")
    return declarations


def _list_declarations(wrapper: Any, matcher: Any) -> list[Declaration]:
    """From the weakest to the strongest."""
    attributes = wrapper.etree_element.attrib
    found = [Declaration(name, value) for name, value in attributes.items() if name != "d" and _is_checked(name)]
    # As attributes, these three are a text's angles and a filter's strength.
    found = [one for one in found if one.name not in ("rotate", "scale", "translate")]
    for _, _, pseudo_element, declarations in matcher.match(wrapper):
        if not pseudo_element:
            found += declarations
    if style := attributes.get("style"):
        found += _parse_declarations(style)
    return sorted(found, key=lambda one: one.is_important)


def _is_checked(name: str) -> bool:
    return name in COLOURS or name in GEOMETRY or name in NOT_DRAWN or bool(DRAWN.fullmatch(name))


def _define_variables(declarations: list[Declaration], inherited: Mapping[str, str]) -> Mapping[str, str]:
    own = {one.name: one.value for one in declarations if one.name.startswith("--")}
    if not own:
        return inherited
    return {**inherited, **{name: _substitute(value, {**inherited, **own}) for name, value in own.items()}}


def _substitute(value: str, variables: Mapping[str, str]) -> str:
    """A variable without a value becomes nothing."""
    if "var(" not in value:
        return value
    parts = []
    for token in tinycss2.parse_component_value_list(value, skip_comments=True):
        if token.type != "function":
            parts.append(token.serialize())
        elif token.lower_name == "var":
            name, _, fallback = (part.strip() for part in tinycss2.serialize(token.arguments).partition(","))
            # Without itself, so that a cycle ends.
            others = {other: text for other, text in variables.items() if other != name}
            parts.append(_substitute(variables.get(name) or fallback, others))
        else:
            parts.append(f"{token.name}({_substitute(tinycss2.serialize(token.arguments), variables)})")
    return "".join(parts).strip()


def _choose_values(declarations: list[Declaration], variables: Mapping[str, str], is_root: bool) -> dict[str, str]:
    """The strongest value of each property, with the strongest property last."""
    style: dict[str, str] = {}
    for given_name, given, _ in declarations:
        name = "background-color" if given_name == "background" else given_name
        # Only the whole drawing has a background, and only it takes its size from the page.
        is_idle = name in GEOMETRY if is_root else name.startswith("background")
        # Some editors write these where they have no value.
        if not (is_idle or name.startswith("-") or given in ("", "null", "undefined")):
            style.pop(name, None)
            style[name] = _substitute(given, variables)
    return style


def _write_style(element: Element, style: Mapping[str, str]) -> None:
    for name in COLOURS.union(style).intersection(element.attrib):
        del element.attrib[name]
    plain = []
    for name, given in style.items():
        value = _simplify(name, given) if _is_checked(name) else given
        if name == "transform":
            element.set(name, " ".join(_list_transforms(value)))
        elif value and name in GEOMETRY:
            element.set(name, value)
        elif value:
            plain.append(f"{name}:{value}")
    element.set("style", ";".join(plain))


def _add_stops(gradient: Element, styles: Mapping[Element, Mapping[str, str]]) -> None:
    """Chromium blends the newer kinds of colour in Oklab. resvg blends in sRGB, so it needs short steps."""
    stops = [stop for stop in gradient if get_tag(stop) == "stop"]
    if not any(NEWER_COLOUR.match(styles[stop].get("stop-color", "")) for stop in stops):
        return
    for pair in pairwise(stops):
        try:
            ends = [Color(styles[stop].get("stop-color") or "black") for stop in pair]
        except ValueError as error:
            raise refuse_feature("a gradient from an inherited colour") from error
        for end, stop in zip(ends, pair, strict=True):
            end["alpha"] *= _read_share(styles[stop].get("stop-opacity") or "1")
        blend = Color.interpolate(ends, space="oklab", premultiplied=False)
        start, stop_offset = (_read_share(stop.get("offset", "0")) for stop in pair)
        for step in range(1, GRADIENT_STEPS):
            share = step / GRADIENT_STEPS
            attributes = {
                "offset": str(start + share * (stop_offset - start)),
                "stop-color": _spell_colour(blend(share)),
            }
            gradient.insert(list(gradient).index(pair[1]), Element(pair[1].tag, attributes))


def _read_share(text: str) -> float:
    return float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)


@lru_cache(maxsize=1_000)
def _simplify(name: str, value: str) -> str:
    # A plot may have a colour for each of many thousand points.
    if re.fullmatch("#[0-9a-fA-F]{6}", value):
        return value
    if name in NOT_DRAWN:
        if value.lower() not in (*NOT_DRAWN[name], "", "inherit", "initial", "unset"):
            raise refuse_feature(f"{name}: {value}")
        return value
    try:
        return _simplify_tokens(tinycss2.parse_component_value_list(value, skip_comments=True), name in COLOURS)
    except ValueError as error:
        raise refuse_feature(f"{name}: {value}") from error


def _simplify_tokens(tokens: list[Any], is_colour: bool) -> str:
    parts = []
    for token in tokens:
        function = token.lower_name if token.type == "function" else None
        if function in COLOUR_FUNCTIONS or (is_colour and token.type == "hash"):
            parts.append(_spell_colour(token.serialize()))
        elif function == "url":
            parts.append(f"url({tinycss2.serialize(token.arguments).strip()[1:-1]})")
        elif function in FILTERS:
            parts.append(f"{function}({_simplify_tokens(token.arguments, False)})")
        elif function or (token.type == "dimension" and token.lower_unit not in UNITS):
            raise ValueError
        elif is_colour and token.type == "ident":
            parts.append(_spell_colour_word(token.lower_value))
        else:
            parts.append(token.serialize())
    return "".join(parts).strip()


def _spell_colour_word(word: str) -> str:
    if word == "currentcolor":
        return "currentColor"
    return word if word in COLOUR_WORDS else _spell_colour(word)


def _spell_colour(given: str | Color) -> str:
    """On an sRGB screen, a browser clips a wider colour."""
    colour = Color(given)
    if colour.space() == "rec2020":
        raise ValueError("Chromium and the CSS standard differ on its curve")
    return colour.convert("srgb").clip().to_string(hex=True)


def _list_transforms(value: str) -> Iterator[str]:
    """From the spelling of a style to that of the attribute."""
    for token in tinycss2.parse_component_value_list(value, skip_comments=True):
        if token.type != "function":
            continue
        arguments = [one for one in token.arguments if one.type not in ("whitespace", "literal")]
        units = ["" if one.type == "number" else getattr(one, "lower_unit", "unknown") for one in arguments]
        if token.lower_name not in TRANSFORMS or not all(unit in TRANSFORM_UNITS for unit in units):
            raise refuse_feature(f"transform: {value}")
        numbers = [one.value * TRANSFORM_UNITS[unit] for one, unit in zip(arguments, units, strict=True)]
        yield TRANSFORMS[token.lower_name].format(" ".join(map(str, numbers)))


def _check_strokes(element: Element, is_scaled: bool = False) -> None:
    """resvg scales every line with its shape."""
    box_size = re.split(r"[\s,]+", element.get("viewBox", "").strip())[2:]
    own_size = [element.get(name, "").removesuffix("px") for name in ("width", "height")]
    is_scaled |= box_size not in ([], own_size) or bool(re.search("scale|matrix|skew", element.get("transform", "")))
    if is_scaled and "non-scaling-stroke" in element.get("vector-effect", "") + element.get("style", ""):
        raise refuse_feature("vector-effect: non-scaling-stroke")
    for child in element:
        _check_strokes(child, is_scaled)
