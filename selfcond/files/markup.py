"""A rich-text form saves HTML, of which only the text is wanted."""

import re

_BREAK = re.compile(r"<br\s*/?>|</(p|div|li|span|h[1-6]|td|b|strong)>", re.IGNORECASE)
_FIRST_OR_LAST_TAG = re.compile(r"\A<(p|div|[ou]l|span|h[1-6]|html|table|b|strong)\b|</(p|div|[ou]l)>\Z", re.IGNORECASE)
_LESS_THAN = re.compile(r"<(?!!|/?[a-z][\w:]*(\s*/?>|\s+[\w:-]+=))", re.IGNORECASE)
_MARKUP = re.compile(r"</?(p|br|div|span|[biu]|strong|em|[ou]l|li|h[1-6]) ?/?>|&([a-z]{2,6}|#\d+|#x[\da-f]+);", re.I)


def with_markup_blanked(text: str) -> str:
    """Put spaces in place of HTML's usual tags and its entities, such as `&nbsp;`. Every word keeps its position."""
    return _MARKUP.sub(lambda it: " " * len(it[0]), text) if "<" in text or "&" in text else text


def without_html(text: str) -> str:
    """Turn HTML into its text. Plain text stays whole, though it may compare numbers or mention a tag."""
    if "<" not in text or not _BREAK.search(text):
        return text
    has_only_html_breaks = re.search(r"<br\b", text, re.IGNORECASE) and not re.search(r"[^>\s]\s*\n", text)
    if not has_only_html_breaks and not _FIRST_OR_LAST_TAG.search(text):
        return text
    from inscriptis import get_text
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.model.config import ParserConfig

    laid_out = get_text(f"<div>{_LESS_THAN.sub('&lt;', text)}</div>", ParserConfig(css=CSS_PROFILES["strict"]))
    return re.sub(r"^ +([*+o-] )?", "", laid_out, flags=re.MULTILINE).strip()  # its indents and bullets
