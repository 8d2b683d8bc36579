"""What the retriever is asked."""

from binvqa.language.phrases import noun_phrases


def queries(questions: list[str], kind: str) -> list[list[str]]:
    """The whole question, as in the paper, or its noun phrases (section 7) if it has any."""
    phrases = noun_phrases(questions) if kind == "noun_phrases" else [[] for _ in questions]
    return [found or [question] for question, found in zip(questions, phrases, strict=True)]
