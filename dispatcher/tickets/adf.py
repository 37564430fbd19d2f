"""Jira's rich text, the Atlassian Document Format, as Markdown."""

from typing import Any

from dispatcher.brief.blocks import fenced
from dispatcher.tickets.record import as_list

# A mention, an emoji, a card, a date or an image has its words in one of these.
_WORDS = ("text", "title", "url", "shortName", "alt", "timestamp")
_LISTS = ("bulletList", "orderedList", "taskList", "decisionList")
_ONE_PARAGRAPH = ("paragraph", "taskItem", "decisionItem", "caption")


def is_document(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") == "doc" and "content" in value


def to_markdown(node: Any) -> str:
    """Return a node as Markdown. One of an unknown type still gives all the text that is in it."""
    if not isinstance(node, dict):
        return str(node)
    kind = node.get("type")
    parts = [to_markdown(child) for child in as_list(node.get("content"))]
    if kind == "text":
        return _marked_text(node)
    if kind == "hardBreak":
        return "\n"
    if kind in _ONE_PARAGRAPH:
        return "".join(parts)
    if kind == "heading":
        return "## " + "".join(parts)
    if kind == "codeBlock":
        return fenced("".join(parts))
    if kind == "blockquote":
        return "> " + "\n\n".join(parts).replace("\n", "\n> ")
    if kind in _LISTS:
        bullet = "1. " if kind == "orderedList" else "- "
        return "\n".join(bullet + part.replace("\n", "\n" + " " * len(bullet)) for part in parts)
    if kind == "tableRow":
        return "| " + " | ".join(part.replace("\n", " ") for part in parts) + " |"
    if kind == "table":
        return "\n".join(parts)
    if kind in ("media", "mediaInline"):
        return f"(attachment: {_words(node) or 'unnamed'})"
    return "\n\n".join(part for part in [_words(node), *parts] if part)


def _attributes(node: Any) -> dict[str, Any]:
    attributes = node.get("attrs") if isinstance(node, dict) else None
    return attributes if isinstance(attributes, dict) else {}


def _words(node: dict[str, Any]) -> str:
    values = node | _attributes(node)
    return next((str(values[key]) for key in _WORDS if values.get(key)), "")


def _marked_text(node: dict[str, Any]) -> str:
    """Return a run of text, with those of its marks that change what it means."""
    text = str(node.get("text", ""))
    for mark in as_list(node.get("marks")):
        kind = mark.get("type") if isinstance(mark, dict) else None
        if kind == "code":
            text = f"`{text}`"
        elif kind == "strike":
            text = f"~~{text}~~"
        elif kind == "link":
            text = f"[{text}]({_attributes(mark).get('href', '')})"
    return text
