"""HTML as markdown that means the same.

The converter loses some things without a word, so the page is first rewritten into forms that it keeps.
"""

import re
from typing import Any

from html_to_markdown import ConversionError, ConversionOptions, PreprocessingOptions, convert
from lxml import etree, html  # type: ignore[import-untyped]

_NOT_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_END_OF_PAGE = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_NESTING_TAG = re.compile(r"</?(?!(?:br|p|pre|script|style|sup|sub)\b)[a-z][^<>]*>", re.IGNORECASE)
_LINE_NUMBER_CLASS = re.compile(r"line-?n(?:o|um)|gutter|blob-num|ln-numbers|\blnt?\b", re.IGNORECASE)
_TABLE_PARTS = ("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td")
_FLATTENED = "[This page nests its tags too deeply to convert. This is its text, without links, lists or tables.]"
_INCOMPLETE = "[This may be incomplete: part of the page could not be converted.]"


def to_markdown(url: str, source: str) -> str:
    """Return the page at `url` as markdown. Where something is lost, a last line says so."""
    # A browser also shows what follows the end tags.
    source = _END_OF_PAGE.sub("", _NOT_TEXT.sub(" ", source))
    text, is_whole = _convert(url, source)
    if is_whole:
        return text
    text, is_whole = _convert(url, _NESTING_TAG.sub(" ", source))
    return f"{text}\n\n{_FLATTENED if is_whole else _INCOMPLETE}"


def _convert(url: str, source: str) -> tuple[str, bool]:
    """Return the markdown, and whether it holds the whole page."""
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    page = etree.fromstring(source.encode(), parser)
    if page is None:
        return "", True
    _drop_navigation(page)
    _drop_line_numbers(page)
    _take_code_out_of_tables(page)
    _mark_powers_in_code(page)
    _write_out_list_numbers(page)
    options = ConversionOptions(
        base_url=url,
        extract_metadata=False,
        compact_tables=True,
        br_in_tables=True,
        sup_symbol="<sup>",
        sub_symbol="<sub>",
        inline_data_media="alt_text_only",
        hidden_content="reachable",  # the other tabs of a code sample
        # The library's own clean-up also drops headers with the page's title, and pages that are one big form.
        preprocessing=PreprocessingOptions(remove_navigation=False, remove_forms=False),
    )
    try:
        result = convert(html.tostring(page, encoding="unicode"), options)
    except ConversionError:
        return "", False
    too_deep = any(str(warning.kind) == "depth_limit_exceeded" for warning in result.warnings)
    return (result.content or "").strip(), not too_deep and not parser.error_log.filter_from_fatals()


def _drop_navigation(page: Any) -> None:
    """Drop the menus, but not one whose missing end tag has made it swallow the page."""
    for menu in page.xpath("//body//*[self::nav or @role='navigation']"):
        unlinked = "".join("".join(menu.xpath(".//text()[not(ancestor::a or ancestor::script)]")).split())
        linked = "".join("".join(menu.xpath(".//a//text()")).split())
        if len(unlinked) <= len(linked) and not menu.xpath(".//main | .//article | .//h1 | .//pre"):
            menu.drop_tree()


def _drop_line_numbers(page: Any) -> None:
    """Drop the numbers beside code, which would run into it. A class alone is not trusted: only digits go."""
    for element in page.xpath("//pre//*[@class] | //td[@class]"):
        if _LINE_NUMBER_CLASS.search(element.get("class")) and re.fullmatch(r"[\d\s]*", element.text_content()):
            element.drop_tree()


def _take_code_out_of_tables(page: Any) -> None:
    """Keep the lines and indentation of code, for which a markdown table has no room."""
    for table in page.xpath("//table[.//pre]"):
        for part in list(table.iter(*_TABLE_PARTS)):
            part.tag = "div"
    # Some sites give each line of code a row.
    for table in page.xpath("//table[.//td[contains(@class, 'blob-code') or contains(@class, 'ln-code')]]"):
        code = "\n".join(row.text_content().strip("\n") for row in table.iter("tr"))
        table.clear(keep_tail=True)
        table.tag = "pre"
        table.text = code


def _mark_powers_in_code(page: Any) -> None:
    for tag, sign in (("sup", "^"), ("sub", "_")):
        for element in page.xpath(f"//{tag}[ancestor::code or ancestor::pre]"):
            text = element.text_content()
            element.clear(keep_tail=True)
            element.tag = "span"
            element.text = f"{sign}({text})"


def _write_out_list_numbers(page: Any) -> None:
    """Keep the numbers of a list that counts down or skips, since markdown only counts up by one."""
    for listing in page.xpath("//ol[@reversed or li/@value]"):
        items = listing.findall("li")
        if listing.get("reversed") is None:
            step = 1
            number = _number(listing.get("start", ""), 1)
        else:
            step = -1
            number = _number(listing.get("start", ""), len(items))
        listing.tag = "ul"
        for item in items:
            number = _number(item.get("value", ""), number)
            item.text = f"({number}) {item.text or ''}"
            number += step


def _number(attribute: str, default: int) -> int:
    try:
        return int(attribute)
    except ValueError:
        return default
