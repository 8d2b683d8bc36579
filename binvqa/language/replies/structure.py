"""Removal of what surrounds a reply: reasoning blocks, an echoed prompt, further turns and markup."""

import re
import unicodedata

_INVISIBLE = re.compile(r"\x1b\[[\d;]*+m|[\u200b-\u200f\ufe0f\ufeff]")
_PUNCTUATION = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "—": " - ", "–": " - ", "。": ".", "▁": "_"})
_PROSE_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789 .,;!'\"()%&/+-"

_BLOCK = r"(?:seed:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|analysis|scratch_?pad|reflection|summary|caption)"
_REASONING_TAG = re.compile(
    rf"(?:[<◁]|\[(?=/?think))\|?(?:begin_of_|start_|(/|end_of_|end_))?{_BLOCK}\|?[>\]▷]"
    r"|<\|channel\|>(?:analysis|commentary)|\Aanalysis(?=[a-z])|(<\|channel\|>final|assistantfinal)"
)
_FINAL_TAG = re.compile(r"<(?:answer|final_answer|conclusion)>[^<]*+</\w+>\s*+\Z")

_USER = (
    r"(?:<\|(?:im_start|start_header_id)\|>|<start_of_turn>)(?:user|system)|<\|(?:user|system)\|>|\[inst\]"
    r"|(?:^|(?<=[.!>] )|(?<=>))[#* ]{0,5}(?:(?:user|human|system|question|q) ?\d{0,2}\*{0,2}:|(?:user|system)\n)"
    r"|(?<= )(?:user|human|question):"
)
_USER_TURN = re.compile(_USER, re.MULTILINE)
_ASSISTANT_TURN = re.compile(r"\[/inst\]|\bassistant(?: ?:|\n|\|>|(?=<\|))|(?:^|>)(?:model|gpt|ai)[:\n]", re.MULTILINE)
_PROMPT_START = re.compile(rf"(?:\s|<[^<>]{{1,20}}>){{0,9}}?(?:{_USER}|a chat between|you are an? |answer en )", re.M)
_REPLY_START = re.compile(r"\W*+(?:yes|no)\b(?! or |/)")
_CHOICES = r"""["'(]?(?:yes|true)["']?(?:,? or | ?/ ?)["']?(?:no|false)\b["')]{0,2}"""
_PROMPT_SENTENCE = re.compile(
    r"\s*+(?:"
    rf"(?:(?:please |only |just )?(?:answer|respond|reply|say)\b[\w ]{{0,50}}?)?{_CHOICES}(?: only)?(?:[.:?\n]|$)"
    r"|(?:please |only |just )?(?:answer|respond|reply|say|output|give|provide|put)(?! is| would) (?=[^.\n]{0,150}?"
    r"\b(?:word|phrase|letter|question|briefly|directly|otherwise|format|your|or \W?(?:no|false))\b)"
    r"[^.:\n]{1,200}+[.:\n]"
    r"|(?:(?:options|choices):\s*+)?\(?a[.)] \w{1,9}[\s,]++\(?b[.)] \w{1,9}"
    r"""|(?!(?:yes|no)\b[^?])[^.!?\n]{1,300}+\?(?!["'])|"[^"?\n]{1,300}+\?"(?! is)"""
    r")"
)

_ANSWER_TAG = re.compile(r"<(?:answer|final_answer|final|conclusion)>|<\|begin_of_box\|>|\\(?:boxed|fbox)\b")
_END_TAG = re.compile(r"</\w{1,20}>|<\|[\w ]{1,30}\|>|<(?:end_of_turn|eos|br ?/?)>|\\n")
_MARKUP = re.compile(r"<[^<>\s]{1,30}>|\\(?:text|math)[a-z]*+|\\[()\[\]]|```[a-z]*+\n|[*`#$\\]")
_DESELECTED = re.compile(r"~~[^~]{1,80}~~|(?:\[ \]|^☐) \w++|\[x\]", re.MULTILINE)
_SEPARATOR = re.compile(r"[{}\[\]_]")


def normalize_text(text: str) -> str:
    """`text` in lower case, with ASCII punctuation and without invisible characters."""
    if not text.isascii() or "\x1b" in text:
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text).translate(_PUNCTUATION))
    return text.lower().replace("\r\n", "\n").strip()


def may_have_structure(text: str) -> bool:
    """False only if `text` has no reasoning block, turn label, field, markup or irregular whitespace."""
    return bool(
        text.encode("ascii", "replace").translate(None, _PROSE_CHARACTERS)
        or "  " in text
        or "assistantfinal" in text
        or text.startswith(("analysis", "a chat between", "you are a", "answer en "))
    )


def _contains_any(text: str, substrings: tuple[str, ...]) -> bool:
    return any(map(text.__contains__, substrings))


def remove_reasoning(text: str) -> str:
    """`text` without its reasoning blocks. Empty if a block is never closed, as in a truncated reply."""
    if not _contains_any(text, ("<", "◁", "[", "analysis", "assistantfinal")):
        return text
    kept: list[str] = []
    start, is_open, was_opened = 0, False, False
    for tag in _REASONING_TAG.finditer(text):
        is_closing = bool(tag[1] or tag[2])
        if is_closing and not was_opened:  # the opening tag was part of the prompt
            kept.clear()
        elif not is_open and not is_closing:
            kept.append(text[start : tag.start()])
        start, is_open, was_opened = tag.end(), not is_closing, not is_closing
    if is_open:
        return final[0] if (final := _FINAL_TAG.search(text, start)) else ""
    return "\n".join([*kept, text[start:]]).strip()


def select_turn(text: str, question: str) -> str:
    """The part of `text` that replies to `question`: after an echo of it, and before any further user turn."""
    is_echo = _PROMPT_START.match(text)
    index = text.find(question) if question else -1
    if index >= 0 and (is_echo or (index == 0 and question[-1] in ".?")):
        text = text[index + len(question) :]
    elif is_echo:
        turn = _ASSISTANT_TURN.search(text)
        text = text[(turn or is_echo).end() :]
    if _contains_any(text, ("user", "human", "system", "q", "[inst]")) and (turn := _USER_TURN.search(text)):
        text = text[: turn.start()]
    turn = None if _REPLY_START.match(text) else _ASSISTANT_TURN.search(text)
    if turn and (remainder := text[turn.end() :].strip()):
        return remainder
    return text


def remove_markup(text: str) -> str:
    """`text` without markdown, LaTeX, tags and blank lines. An answer tag or a box becomes "final answer:"."""
    if not text.isascii() or text.encode().translate(None, _PROSE_CHARACTERS + b":?\n"):
        text = _END_TAG.sub("\n", _ANSWER_TAG.sub("\nfinal answer: ", text))
        text = _SEPARATOR.sub(" ", _MARKUP.sub("", _DESELECTED.sub("", text)))
    elif "\n" not in text and "  " not in text:
        return text.strip()
    return "\n".join(" ".join(parts) for line in text.splitlines() if (parts := line.split()))


def remove_instructions(text: str) -> str:
    """`text` without the questions, instructions and option lists that it opens with."""
    start = 0
    while sentence := _PROMPT_SENTENCE.match(text, start):
        start = sentence.end()
    return text[start:].strip()
