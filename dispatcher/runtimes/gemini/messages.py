"""The parts of a message in Gemini CLI's transcript."""

import re
from dataclasses import dataclass

from dispatcher.runtimes.gemini.cursor import Question
from dispatcher.store import codec
from dispatcher.system.json_files import JsonObject


@dataclass
class _Option:
    label: str = ""


@dataclass
class _Asked:
    """A question as the tool `ask_user` takes it."""

    question: str = ""
    type: str = ""
    options: list[_Option] | None = None


def texts_in(content: object) -> list[str]:
    """Return the texts in a message's content, without the model's thoughts."""
    if content is None:
        return []
    if isinstance(content, str):
        return [content]
    if not isinstance(content, list) or not all(isinstance(part, dict) for part in content):
        raise ValueError("a message's content is neither text nor a list of parts")
    return [part["text"] for part in content if "text" in part and not part.get("thought")]


def text_of(message: JsonObject) -> str:
    return "".join(texts_in(message.get("content")))


def as_typed(message: JsonObject) -> str:
    """Return a user's message as it was typed, before any command or mention in it was expanded."""
    content = message.get("displayContent") or message.get("content")
    return "".join(texts_in(content)).strip()


def as_given(message: JsonObject) -> str:
    """Return a user's message as the model got it, without what hooks added."""
    texts = texts_in(message["content"])
    return "".join(text for text in texts if not text.startswith("<hook_context>"))


def opening(text: str) -> str:
    """Return enough of a text to know it again, whatever a paste did to it. It is never empty."""
    return re.sub(r"[\s\\\u200e\u200f]", "", text[:1000])[:300] or "?"


def questions_in(argument: object) -> list[Question]:
    """Return the questions that a call of `ask_user` passed as `questions`."""
    try:
        asked = codec.convert(argument, list[_Asked])
    except ValueError:
        # The record is sound. The model wrote arguments that the tool does not take.
        return []
    return [Question(one.question, _options(one)) for one in asked]


def _options(asked: _Asked) -> list[str]:
    if asked.type == "yesno":
        return ["Yes", "No"]
    if asked.type == "text" or not asked.options:
        return []
    return [option.label for option in asked.options]
