"""Rewrites a sentence into plainer English, so that the reasoner's grammar needs few forms."""

import re

from binvqa.language.english import NUMBERS, THING

_PICTURE = r"(?:the|this) (?:whole |entire )?(?:picture|image|scene|photo|photograph|pic|drawing)"
_QUANTITY = r"(?:(?:at least|at most|more than|exactly|only) )?(?:\d+|all|none|both|some)"
# Applied in order. Each says the same thing in fewer kinds of words.
_REWRITES = {
    r"\bplease\b": "",
    r"\bu\b": "you",
    r"^(?:(?:yes|so|ok|okay|hey|hi|hello|well|and|tell me|quick question)\b ?|, ?)+": "",
    r"^(?:[\w,]+ ){0,5}?(?:tell|check|wonder|wondering|know|say|see|confirm)(?: me)? (?:if|whether) ": "",
    r"^(?:if|whether) ": "",
    r" , (?:right|correct|yes|no|true)$|(?: ,)? thanks$| ,$": "",
    r"^(?:have you |you )?got\b": "there is",
    r"^(?:(?:do|would|can|could) (?:you|we) (?:think|believe|say|suppose|guess|tell)(?: me)?|is it (?:true|the case)"
    r"|does (?:it|this) (?:look|seem|appear)(?= like| as | that))(?: like| as if| as though| if| whether| that)? ": "",
    r"^(is|are|do|does|did|was|were|can|has|have) not\b": r"\1",  # "Isn't there a dog?" asks whether there is one
    r"^(?:can|do|could|did) (?:you|we|i|one) (not )?(?:see|spot|find|count|notice|have)\b": r"there is \1",
    rf"^(?:does|do) {_PICTURE} (not )?(?:show|contain|have|include|feature|depict)\b": r"there is \1",
    rf"^{_PICTURE} (?:does (not ))?(?:shows?|contains?|has|have|includes?|features?|depicts?)\b": r"there is \1",
    r"^is (?:this|it) an? (?:picture|image|scene|photo) (?:of|with)\b": "there is",
    rf"\b(?:in|from) {_PICTURE}(?! frame)\b(?: ,)?": "",
    rf"\b(side|half|part|middle|center|centre|top|bottom|corner|edge) of {_PICTURE}\b": r"\1",
    r"\b(?:in total|in all|altogether|a total of|at all|right now|in sight|in view|(?:to )?be seen|do you think)\b": "",
    r"\b(?:visible|(?<!\ba )(?<!the )present|shown|pictured|depicted|exists?)\b": "",
    r"\b(?:anywhere|somewhere|located|situated|positioned|placed)\b": "",
    r"\b(?:probably|possibly|(?:in |around )?here|today|now|currently)\b": "",
    r"\b(?:really|actually|also|still|ever|yet|already|very|either)\b": "",
    r"\b(?:seems?|appears?|looks?)(?: to be| to| like)?\b(?! (?:at|toward|towards|away|out|up|down)\b)": "is",
    r"\b(?:feels?|feeling)\b": "is",
    r"\b(?:absent|missing)\b": "absent",
    r"\bcolou?r(s?)\b": r"color\1",
    r"\bcolou?red\b": "",
    r"\b(?:type|sort|variety)(s?)\b": r"kind\1",
    r"\b(?:each other|1 another)\b": "each-other",
    r"\b(?:some|any)(?:one|body)\b": "a person",
    r"\bevery(?:one|body)\b": "every person",
    r"\b(?:nobody|noone|no 1)\b": "no person",
    r"\b(some|any|every|no)thing\b": rf"\1 {THING}",
    r"\b(?:object|item)(s?)\b": rf"{THING}\1",
    r"\b(?:people|humans|persons|folks)\b": "persons",
    r"\bhuman\b": "person",
    r"^(\w+ )?he\b": r"\1the male",
    r"^(\w+ )?she\b": r"\1the female",
    r"^(\w+ )?they (both|all)\b": r"\1\2 the persons",
    r"^(\w+ )?they\b": r"\1the persons",
    r"\b(and|but|or|,) (?:they|it|he|she) ": r"\1 that ",
    r"\b(and|but|or) (is|are|does|do) (?:they|it|he|she) ": r"\1 that \2 ",
    r" , (and|but|or)\b": r" \1",
    r"\bwithout\b": "not with",
    r"\bas well as\b": "and",
    r"\bboth (?=(?:an?|the) (?:\w+ ){1,3}and\b)": "",
    r"\bneither (?=.*\bnor\b)(?:(?:an?|the|any) )?": "no ",
    r"\b(?:a )?(?:single|lone) ": "only 1 ",
    r"\b(?:(?:only|exactly|just) )+(?:1 )?only\b": "only",
    r"\b(?:just|precisely)(?= \d)": "exactly",
    r"\b(?:a )?(?:couple|pair)(?: of)?\b": "2",
    r"\ba 12\b": "12",
    r"\b(\d+) ((?:\w+ ){0,3})at (least|most)(?! \d)\b": r"at \3 \1 \2",
    r"\b(\d+) ((?:\w+ ){0,3})or more(?! than)\b": r"at least \1 \2",
    r"\b(\d+) ((?:\w+ ){0,3})or (?:fewer|less)(?! than)\b": r"at most \1 \2",
    rf"\b({_QUANTITY}) of (?:which|them|whom)\b": rf"and \1 {THING}",
    r"\bof which\b": "and",
    r"\b(?:(?:to|on|at) )(?:the )?(left|right)(?: hand)?(?: side)? (?:of|to|from)\b": r"\1 of",
    r"\b(?:right|directly|just) (?=next|beside|by|near|behind|above|below|under|on|in\b)": "",
    r"\bon (?:the )?top of\b": "atop",
    r"\bin (?:the )?back of\b": "behind",
    r"\bnearer\b": "closer",
    r"\b(higher|lower) (?:up|down)\b": r"\1",
    r"\b(far|farther) away\b": r"\1",
    r"\b(?:facing|looking|turned) away from\b": "not facing",
    r"\b(?:close|near) together\b": "near each-other",
    r"\bfar apart$": "far from each-other",
    r"\b(?:to|on|at) ((?:the )?(?:\w+ )?\w+)'s (left|right)(?: side)?\b": r"\2 of \1",
    r"\b(?:closest|nearest)(?: to)?(?= the| an? )": "closest to",
    r"\b(?:other than|except(?: for)?|apart from)\b": "that is not",
    r"\b(there|is|are|with|has|have) over (?=\d)": r"\1 more than ",
    r"\b(there|is|are|with|has|have) under (?=\d)": r"\1 fewer than ",
    rf"\b({_QUANTITY} (?:different )?|different )(kinds?) of (\w+)": r"\3 of \1\2",
    r"\bfurther\b": "farther",
    r"\bnearby(?= \w)": "near",
    r"\bnumber of (\w+(?: \w+)?) (greater|larger|higher|bigger|more) than (?:the number|that) of\b": r"more \1 than",
    r"\bnumber of (\w+(?: \w+)?) (smaller|lower|less|fewer) than (?:the number|that) of\b": r"fewer \1 than",
    r"\bnumber of (\w+(?: \w+)?) (?:the same as|equal to|equal) (?:the number|that) of\b": r"as-many \1 than",
    r"^(?:do )?the (\w+(?: \w+)?) outnumber the\b": r"there is more \1 than",
    r"\bthe (more|fewer|as-many)\b": r"\1",
    r"\b(?:the same|an equal|equal) (?:number|amount)s? of (\w+(?: \w+)?) (?:and|as)\b": r"as-many \1 than",
    r"\bas many (\w+(?: \w+)?) as\b": r"as-many \1 than",
    r"\bthan (?:there (?:are|is) )": "than ",
}
_PATTERNS = [(re.compile(pattern), replacement) for pattern, replacement in _REWRITES.items()]
_WORD_IN_PATTERN = r"(?<![\\a-z])[a-z]{2,}"
REWRITTEN_WORDS = frozenset({"u", *re.findall(_WORD_IN_PATTERN, " ".join(_REWRITES))})


def simplified(words: list[str]) -> list[str]:
    """Numbers as digits, and without lead-ins ("can you see") and words that add nothing ("in the picture")."""
    text = " ".join(NUMBERS.get(word, word) for word in words)
    for pattern, replacement in _PATTERNS:
        text, changes = pattern.subn(replacement, text)
        if changes:
            text = " ".join(text.split())
    return text.split()
