"""Answers and questions as vectors that can be compared with a photo's features."""

import numpy as np
import pyarrow as pa

from binvqa.language.forms import is_yes_no
from binvqa.photos.networks import Pretrained, running
from binvqa.photos.siglip import SiglipTexts

CAPTION = "a photo of {}"  # the encoder was trained on captions, and a bare word is less like one


def of_answers(answers: list[str], network: Pretrained) -> np.ndarray:
    return running(SiglipTexts, network).encode([CAPTION.format(answer) for answer in answers])


def of_questions(questions: list[str], network: Pretrained) -> pa.Array:
    """Only a yes/no question says something that a photo can agree with. Any other gets an empty list."""
    asked = sorted(filter(is_yes_no, set(questions)))
    vectors = dict(zip(asked, running(SiglipTexts, network).encode(asked), strict=True)) if asked else {}
    return pa.array([vectors.get(question, np.empty(0, np.float16)) for question in questions], pa.list_(pa.float16()))
