"""Splitting a shell script into its commands and their words. Nothing is run.

It reads the shell that agents usually write. For the rest, such as `case` or a function, it gives up.
The hook has no time to import a full parser, and `shlex` knows no heredocs or substitutions.
"""

import re

_BLANKS = re.compile(r"(?:[ \t]|\\\n|#.*)+")
_SEPARATOR = re.compile(r"&&|\|[|&]?|[;&\n]")
_REDIRECTION = re.compile(r"\d*(<<<|<<-?|&>>?|[<>][>&|]?)(?!\()")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_OTHER_EXPANSION = re.compile(r"\$\{[^}]*\}|\$'(?:\\.|[^'\\])*'|\$[@*#?$!-]|`[^`]*`")
_ARITHMETIC = re.compile(r"\$?\(\((?:[^()]|\([^()]*\))*\)\)")  # In which `>` compares.
_PLAIN_TEXT = re.compile(r"[^\s;&|()<>'\"\\$`]+")
_WORD_ENDS = ("", " ", "\t", "\n", ";", "&", "|", "(", ")", "<", ">")


class Unreadable(Exception):
    """The script is malformed, or uses syntax that is not read here."""


class Expansion:
    """A part of a word that the shell fills in: a variable, or with no name something that we cannot know."""

    def __init__(self, variable: str = "") -> None:
        self.variable = variable


Word = list[str | Expansion]


class Command:
    """A program's name and arguments, after any assignments and keywords, and without redirections."""

    def __init__(self, words: list[Word], outputs: list[Word]) -> None:
        self.words = words
        self.outputs = outputs  # The files that its output is redirected to.


class Subshell:
    """Steps whose changes of folder and of variables end with them."""

    def __init__(self, steps: list["Command | Subshell"]) -> None:
        self.steps = steps


def parse(script: str) -> Subshell:
    """Return a script's commands, in the order in which they start. Raises `Unreadable`."""
    return _Parser(script).subshell(closer="")


class _Parser:
    def __init__(self, script: str) -> None:
        self.script = script
        self.position = 0
        self.heredoc_ends: list[str] = []  # Of the heredocs that begin on this line.

    def subshell(self, closer: str) -> Subshell:
        """Read commands up to `closer`: a bracket, or "" for the end of the script."""
        steps: list[Command | Subshell] = []
        job_start = 0
        while True:
            self._read_command(steps)
            if self._next() == closer:
                self.position += 1
                return Subshell(steps)
            separator = self._take(_SEPARATOR)
            if not separator:
                raise Unreadable
            if separator[0] == "&":
                steps[job_start:] = [Subshell(steps[job_start:])]
            if separator[0] == "\n":
                self._skip_heredocs()
            if separator[0] in ("&", ";", "\n"):
                job_start = len(steps)

    def _read_command(self, steps: list[Command | Subshell]) -> None:
        """Add one command to `steps`, after those that are nested in its words."""
        words: list[Word] = []
        outputs: list[Word] = []
        while True:
            self._take(_BLANKS)
            if redirection := self._take(_REDIRECTION):
                self._take(_BLANKS)
                target = self._word(steps)
                if redirection[1] in ("<<", "<<-"):
                    self.heredoc_ends.append("".join(part for part in target if isinstance(part, str)))
                elif redirection[1] in (">", ">>", ">|", "&>", "&>>"):
                    outputs.append(target)
            elif self._next() == "(" and self._take(_ARITHMETIC):
                continue
            elif self._skip("(") or self._skip("<(") or self._skip(">("):
                nested = self.subshell(")")
                if not nested.steps:  # It defines a function, whose body does not run here.
                    raise Unreadable
                steps.append(nested)
            elif self._next() in _WORD_ENDS:
                break
            else:
                words.append(self._word(steps))
        if words or outputs:
            steps.append(Command(words, outputs))

    def _word(self, steps: list[Command | Subshell]) -> Word:
        word: Word = []
        while self._next() not in _WORD_ENDS:
            if self._skip("'"):
                word.append(self._up_to("'"))
            elif self._skip('"'):
                while not self._skip('"'):
                    word.append(self._part(steps))
            elif not word and self._skip("~"):
                word.append(Expansion("HOME" if self._next() in ("/", *_WORD_ENDS) else ""))
            elif plain := self._take(_PLAIN_TEXT):
                word.append(plain[0])
            else:
                word.append(self._part(steps))
        return word

    def _part(self, steps: list[Command | Subshell]) -> str | Expansion:
        """Read an expansion, or else one character, which may be escaped."""
        if self._next() in ("$", "`"):
            if self._take(_ARITHMETIC):
                return Expansion()
            if self._skip("$("):
                steps.append(self.subshell(")"))
                return Expansion()
            if variable := self._take(_VARIABLE):
                return Expansion(variable[1] or variable[2])
            if self._take(_OTHER_EXPANSION):
                return Expansion()
        if self._skip("\\\n"):
            return ""
        self._skip("\\")
        character = self._next()
        if not character:
            raise Unreadable
        self.position += 1
        return character

    def _skip_heredocs(self) -> None:
        for end in self.heredoc_ends:
            while self._up_to("\n").lstrip("\t") != end:
                continue
        self.heredoc_ends.clear()

    def _up_to(self, end: str) -> str:
        """Return the text before the next `end`, and go past that. The last line needs no newline."""
        found = self.script.find(end, self.position)
        if found < 0 and end == "\n" and self._next():
            found = len(self.script)
        if found < 0:
            raise Unreadable
        text = self.script[self.position : found]
        self.position = found + 1
        return text

    def _next(self) -> str:
        return self.script[self.position : self.position + 1]

    def _skip(self, text: str) -> bool:
        """Go past `text` if it comes next, and return whether it did."""
        is_next = self.script.startswith(text, self.position)
        if is_next:
            self.position += len(text)
        return is_next

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.script, self.position)
        if match:
            self.position = match.end()
        return match
