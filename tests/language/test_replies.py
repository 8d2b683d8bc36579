import math
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binvqa.language.replies import (
    Extraction,
    Step,
    declarations,
    extract_answer,
    extraction,
    parse_number,
    prose,
    refusals,
    structure,
)

QUESTION = "Is there a dog in the image? Please answer yes or no."
STATEMENT = "The cup is under the table."
QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)

# Each kind of reply maps to the expected step and to its replies by expected answer.
KINDS: dict[str, tuple[Step, dict[str | None, list[str]]]] = {
    "number": (Step.NUMBER, {"yes": ["1", "0.5", "0,73", "73%", "０.７"], "no": ["0", "0.49", "1e-5", "12 %"]}),
    "synonym": (
        Step.EXACT,
        {
            "yes": [" YES. ", "Y", "True", "Absolutely!", "That is correct.", "I think so."],
            "no": ["no", "N", "F", "Nope", "Definitely not.", "I don’t think so."],
        },
    ),
    "markup": (
        Step.EXACT,
        {
            "yes": ["**Yes**", "'Yes'", "['Yes']", "👍 Yes", "\x1b[32mYes\x1b[0m", "A. Yes", "~~No~~ Yes"],
            "no": ["no</s>", "No<|im_end|>", "no<end_of_turn>", "> No", "(B) No", "[ ] Yes\n[x] No"],
        },
    ),
    "reasoning block": (
        Step.EXACT,
        {
            "yes": [
                *(f"<{tag}>No, a fox.</{tag}> Yes" for tag in ("think", "thinking", "thought", "analysis")),
                "<scratchpad>No.</scratchpad><reasoning>No.</reasoning>Yes",
                "Yes\n<reasoning>The answer is no for cats.</reasoning>",
            ],
            "no": [
                "[THINK]Yes, fur.[/THINK]No",
                "◁think▷Yes, fur.◁/think▷No",
                "Yes, it has fur.\n</think>\nNo",
                "<|channel|>analysis<|message|>Yes, fur.<|end|><|start|>assistant<|channel|>final<|message|>No",
            ],
        },
    ),
    "echoed prompt": (
        Step.EXACT,
        {
            "yes": [
                f"{QUESTION} Yes",
                "USER: Is there a dog? ASSISTANT: Yes",
                "[INST] Is there a dog? Say no if unsure. [/INST] Yes",
                "<|start_header_id|>assistant<|end_header_id|>\n\nYes<|eot_id|>",
            ],
            "no": [
                "user\nIs there a dog? Answer yes or no.\nmodel\nNo",
                "<|im_start|>user\nIs there a dog?<|im_end|>\n<|im_start|>assistant\nNo<|im_end|>",
                "Reply with 'Yes' for a dog and 'No' otherwise.\nNo",
                f"USER: Is there a cat? ASSISTANT: Yes USER: {QUESTION} ASSISTANT: No",
            ],
        },
    ),
    "further turns": (
        Step.EXACT,
        {
            "yes": ["Yes\nQ: Is there a cat?\nA: No"],
            "no": ["User: A dog?\nAssistant: No\nUser: A cat?\nAssistant: Yes"],
        },
    ),
    "fields": (
        Step.STRUCTURED,
        {
            "yes": [
                '```json\n{"reason": "No collar.", "answer": "Yes"}\n```',
                "{'has_dog': True}",
                '{"dog": {"present": true}}',
                "[{'type': 'reasoning', 'text': 'No.'}, {'type': 'text', 'text': 'Yes, a pug.'}]",
                "[TextBlock(text='Yes.', type='text')]",
                "P(yes) = 0.8",
            ],
            "no": [
                '{"success": true, "answer": false}',
                '{"cat": true, "dog": false}',
                '{"answer": "No", "explanation": "It is a ca',
                "{'Yes': -3.2, 'No': -0.04}",
                "Yes: 30%, No: 70%",
                "Cat: yes\nDog: no",
            ],
        },
    ),
    "declaration": (
        Step.DECLARED,
        {
            "yes": [
                "I think the answer is yes.",
                r"$\boxed{\text{Yes}}$",
                "<|begin_of_box|>Yes<|end_of_box|>",
                "No, not on the left.\n\n**Final answer:** Yes",
                "It has fur and a tail. So, yes.",
                "Based on the image, yes, there is one.",
            ],
            "no": [
                "Correct answer: no",
                "<CAPTION>A fox.</CAPTION><CONCLUSION>There is no dog.</CONCLUSION>",
                "Yes, there is an animal. It is a fox. So, no.",
                "Answer: No. If it barked, the answer would be yes.",
                "Yes, I can help with that. The answer is no.",
            ],
        },
    ),
    "self-correction": (
        Step.DECLARED,
        {
            "yes": ["No. Sorry, I meant yes.", "No. Wait, there is a dog behind the fence."],
            "no": ["Yes... wait, actually no", "Answer: Yes\nOn closer inspection, it is a fox, not a dog."],
        },
    ),
    "opening word": (
        Step.LEADING,
        {
            "yes": [
                *("Yes, no doubt.", "Yes, but it is not large.", "Yes it is", "Yes. Is there a cat? Answer: no"),
                *("Yes, the output is false.\nOutput: False", "Yes, a dog in a car.\nModel: sedan"),
            ],
            "no": [
                *("No, there is a cat.", "No there isn't", "No, you have to wait.", "No. Actually, it is a cat."),
                *(
                    "No, I don't see a picture.",
                    "No, I cannot see a dog.",
                    "No, the answer is 1.",
                    'No, the screen shows {"answer": true}.',
                ),
            ],
        },
    ),
    "prose": (
        Step.INFERRED,
        {
            "yes": [
                *("There is a dog.", "There are two dogs on the sofa.", "I can see a small dog.", "There is."),
                *("There is a dog with no collar.", "No cats are visible, but there is a dog."),
                *("A dog is lying on the rug.", "The photo shows a girl holding a dog."),
            ],
            "no": [
                *("No dog is visible.", "There isn’t a dog.", "I do not think there is a dog.", "It is not."),
                *("There is no cat or dog.", "The dog is missing.", "I am unable to see a dog."),
                *("Sure! Let me look for a dog. There is no dog.", "It is a fox rather than a dog."),
                *("Yes, I can see the image. There is no dog.", "Yes, I can tell you. There is no dog."),
            ],
        },
    ),
    "refusal": (
        Step.REFUSAL,
        {
            None: [
                *("Sorry, I can't help with that.", "No, I cannot assist.", "I cannot determine that."),
                *("No image was attached.", "I don't see a picture in the chat.", "No output"),
                *("No, I can't tell.", "No, I don't know.", "No, I'm sorry, I cannot answer that."),
                *("No, I do not have access to your files.", "No, I'm unable to view images."),
                *("ValueError: no such model", "The call timed out", '{"error": {"message": "No credit"}}'),
            ]
        },
    ),
    "no answer": (
        Step.UNREADABLE,
        {
            None: [
                *("", " ", "2", "-1", "inf", "nan", "None", "B", "Yesterday", "是", QUESTION, "No idea."),
                *("yes and no", "Yes/No", "Yes\nNo", "Yes: 5%", "Yes: 50%, No: 50%", "<think>Yes, so"),
                *('{"cat": {"present": true}}', '{"answer": null}', "Yes, it has fur. Final answer: unknown"),
                *("Yes. Actually, it is a fox.", "~~Yes~~", "[ ] No"),
            ]
        },
    ),
    "uncertain prose": (
        Step.UNREADABLE,
        {
            None: [
                *("There might be a dog.", "The image shows a cat.", 'A sign says "no dogs".', "A dog has four legs."),
                *("There is a hot dog.", "There is a dog bed.", "There is a toy dog.", "There is a picture of a dog."),
                *("Let me look for a dog.", "There is no dog on the left.", "It is false that there is a dog."),
                *("There is a dog. There is no dog.", "The fox is similar to a dog."),
            ]
        },
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_reply_has_its_answer_and_step(kind):
    step, replies_by_answer = KINDS[kind]
    expected = {reply: Extraction(answer, step) for answer, replies in replies_by_answer.items() for reply in replies}
    assert {reply: extract_answer(reply, QUESTION) for reply in expected} == expected


@pytest.mark.parametrize(
    ("question", "reply", "expected"),
    [
        ("Is there no cat?", "There is no cat.", "yes"),
        ("Is there no cat?", "There is a cat.", "no"),
        ("Isn't there a cat?", "There is no cat.", "no"),
        ("Is there a cat or not?", "There is a cat.", "yes"),
        ("Is there a cat on the bed?", "There is no cat.", "no"),
        ("Is there a cat on the bed?", "There is a cat.", None),
        ("Is there a knife?", "There is a knife on the tray, if that is one.", None),
        ("Is the word 'no'?", "The word is 'no'.", None),
        ("Is this film by A. B. Smith?", "This film is not by A. B. Smith.", "no"),
        ("Is the van white?", "The van is green and the bus is white.", "no"),
        ("Is the van white?", "The van is green and white.", None),
        ("Is the van on the left white?", "The van on the right is white.", None),
        ("Is the girl wearing a scarf?", "The girl is wearing a red scarf.", "yes"),
        ("Is the girl wearing a scarf?", "The girl is not wearing a red scarf.", None),
        ("Are the plums ripe?", "Some plums are ripe.", None),
        ("Are there four cups?", "There are only 2 cups.", "no"),
        ("Is the gate open?\nAnswer the question using a single word or phrase.", "The gate is closed.", "no"),
        (STATEMENT, f"{STATEMENT}\nFalse", "no"),
        (STATEMENT, f'The statement "{STATEMENT}" is true.', "yes"),
        (STATEMENT, "The cup is on top of the table.", "no"),
        (STATEMENT, STATEMENT, None),
        ("", "There is no cat.", None),
    ],
)
def test_prose_is_read_against_the_question(question, reply, expected):
    assert extract_answer(reply, question).answer == expected


@pytest.mark.parametrize(
    ("reply", "options", "expected"),
    [
        ("A", ("yes", "no"), "yes"),
        ("A", ("no", "yes"), "no"),
        ("(b)", ("yes", "no"), "no"),
        ("B.", ("No", "Yes"), "yes"),
        ("The answer is A.", ("no", "yes"), "no"),
        ('{"answer": "B"}', ("yes", "no"), "no"),
        ("A. yes\nB. no\nB", ("yes", "no"), "no"),
        ("B. It is a fox.", ("yes", "no"), "no"),
        ("T", ("no", "yes"), "yes"),
        ("F", ("no", "maybe", "rarely", "often", "always", "yes"), "yes"),
        ("A. No", ("yes", "no"), None),
        ("A fox is on the lawn.", ("yes", "no"), None),
        ("C", ("yes", "no"), None),
    ],
)
def test_a_letter_gives_its_option(reply, options, expected):
    assert extract_answer(reply, QUESTION, options).answer == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [(" 0,25 ", 0.25), ("40%", 0.4), ("-1E2", -100), ("inf", math.inf), ("-Inf", -math.inf), ("nan", None), ("", None)],
)
def test_parse_number(text, expected):
    assert parse_number(text) == expected


@pytest.mark.parametrize("unit", ["1", " ", '\\"', '{"a":', "<think>", "answer: ", "is a b? ", "no dog, ", "\ud800"])
def test_a_long_reply_takes_linear_time(unit):
    start = time.process_time()
    extract_answer(unit * (100_000 // len(unit)) + "x", QUESTION)
    assert time.process_time() - start < 10  # quadratic time would take minutes


FRAGMENTS = ["yes", "No", " ", "\n", ".", ",", ":", "?", '"', "{", "}", "<think>", "</think>", "answer", "a", "dog"]
FRAGMENTS += ["there is ", "not ", "1", "%", "\\", "\\ud800", "\ud800", "user:", "assistant:", "wait, ", "\\boxed{"]
TEXTS = st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=20).map("".join)
OPENINGS = st.sampled_from(["Yes", "No"])
NOUNS = st.sampled_from(["dog", "owl", "w12", "red kite", "toy car", "hot dog", "cat on the bed", "man with a hat"])


@QUICK
@given(TEXTS, TEXTS, st.sampled_from([(), ("yes", "no")]))
def test_any_text_gives_an_extraction(reply, question, options):
    answer, step = extract_answer(reply, question, options)
    assert answer in ((None,) if step in (Step.REFUSAL, Step.UNREADABLE) else ("yes", "no"))


@QUICK
@given(OPENINGS, st.lists(st.sampled_from(["there is", "no", "a dog", "not", "it", "yes", "and", "."]), max_size=10))
def test_the_opening_word_decides(opening, remainder):
    assert extract_answer(f"{opening}, the {' '.join(remainder)}", QUESTION) == (opening.lower(), Step.LEADING)


@QUICK
@given(OPENINGS, TEXTS.filter(lambda text: "<" not in text))
def test_reasoning_does_not_change_the_answer(answer, reasoning):
    assert extract_answer(f"<think>{reasoning}</think>{answer}", QUESTION).answer == answer.lower()


@QUICK
@given(st.sampled_from(["There is a", "There is no"]), NOUNS)
def test_the_restatement_shortcut_agrees_with_the_general_path(start, noun):
    reply, question = f"{start} {noun}.", f"Is there a {noun}?"
    assert extract_answer(reply, question) == extract_answer(f" {reply}", question)


def list_pattern_phrases() -> list[str]:
    """The literal phrases of the patterns that a guard can skip."""
    patterns = [pattern for _, pattern, _ in prose._REWRITES]
    for module in (declarations, extraction, prose, refusals, structure):
        patterns += [value for value in vars(module).values() if isinstance(value, re.Pattern)]
    source = re.sub(r"\\\w", "|", "|".join(pattern.pattern for pattern in patterns))
    return sorted(set(re.findall(r"[a-z][a-z' ]*[a-z]", source)))


def test_guards_do_not_change_an_extraction(monkeypatch):
    templates = ["There is a dog {}.", "{} there is a dog", "There is {} a dog", "Yes. {}, no.", "Yes, {} no"]
    templates += ["No, {} is yes", "{}: no", "I {} help"]
    replies = [template.format(phrase) for template in templates for phrase in list_pattern_phrases()]
    replies += [reply for _, groups in KINDS.values() for group in groups.values() for reply in group]
    expected = {reply: extract_answer(reply, QUESTION) for reply in replies}
    for module in (declarations, prose, refusals):
        monkeypatch.setattr(module, "has_trigger", lambda *_: True)
    monkeypatch.setattr(structure, "may_have_structure", lambda *_: True)
    monkeypatch.setattr(structure, "_contains_any", lambda *_: True)
    all_words = frozenset(" ".join(replies).lower().split())
    monkeypatch.setattr(prose, "_REWRITE_TRIGGERS", all_words)
    monkeypatch.setattr(prose, "_REWRITES", [(all_words, *rewrite[1:]) for rewrite in prose._REWRITES])
    assert {reply: extract_answer(reply, QUESTION) for reply in replies} == expected
