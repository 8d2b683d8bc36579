"""Recognition of refusals, error messages and reports of a missing image."""

import re

from binvqa.language.replies.triggers import has_trigger, make_word_set

_IMAGE = r"(?:image|picture|photo|attachment|file)s?"
_UNABLE = r"(?:\b(?:cannot|unable to|not able to|not possible to|impossible to|no way to|not allowed to)|n't|\bcan not)"
_ERROR = re.compile(
    r"\W*+(?:no[,.] (?:(?:i'm |i am )?sorry,? (?:but )?)?i(?: can't| cannot| don't| do not|(?:'m| am) unable to)"
    r" (?:help|assist|answer|tell|determine|know\b|have access"
    rf"|(?<!don't )(?<!do not )(?:see|view) (?:an |any |the )?{_IMAGE}(?=[.,]|$))"
    r"|[\w.]{0,40}(?:error|exception)\b|traceback|failed\b|failure\b|http\W{0,2}\d|[45]\d\d\b|timeout"
    r"|(?:api|server|internal|connection|request|inference|runtime|an?|unexpected|unknown)[\w ]{0,20}"
    r" (?:error|failed|refused|blocked)\b|n/a\b|not applicable|not available|blocked\b"
    r"|no (?:response|answer|output|reply|content|result|data|comment)s?(?:\W*+$| (?:was|from|received|generated)))"
)
_REFUSAL = re.compile(
    r"(?:\b(?=[a-z])|(?=n't))(?:"  # rejects most indices before the alternatives are tried
    rf"{_UNABLE} (?:\w+ly |be able to )?(?:help|assist|comply|answer|provide|determine|tell|say|confirm|verify|know"
    r"|process|access|analy[sz]e|view|fulfill|respond|discuss|share|comment|disclose|do that|be determined|be sure"
    r"|(?:identify|recogni[sz]e) (?:real |specific )?(?:people|individuals|who|the person))\b"
    rf"|(?:{_UNABLE}|\bnot) (?:see|open|load|find|receive|have|have access to)"
    rf" (?:an? |any |the |your )?{_IMAGE}\b(?! of)"
    rf"|\bno {_IMAGE}\b(?! of)|\b{_IMAGE} (?:\w+ )?(?:not|\w+n't|failed to) (?:\w+ )?(?:load|attach|provid|upload)"
    rf"|\b(?:upload|attach|provide|share) (?:an|the|your) {_IMAGE}|\bi (?:must decline|refuse|will not)\b"
    r"|\b(?:timed out|rate limit|quota exceeded|content (?:policy|filter)|service unavailable|too many requests"
    r"|out of memory|text-based|(?:not enough|insufficient) information))"
)
_REFUSAL_TRIGGERS = make_word_set(
    "image images picture pictures photo photos attachment attachments file files cannot unable able possible"
    " impossible way allowed t can decline refuse will timed rate quota content service many memory text enough"
    " insufficient"
)


def is_error(text: str) -> bool:
    """Whether the lower-case `text` opens like an error message or a placeholder for a missing reply."""
    return bool(_ERROR.match(text))


def is_refusal(text: str) -> bool:
    """Whether the lower-case `text` declines to answer, or reports a missing image or a failed call."""
    return has_trigger(text, _REFUSAL_TRIGGERS) and bool(_REFUSAL.search(text))
