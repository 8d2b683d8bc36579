import subprocess
import sys

from binvqa.language.tuples import extract_tuples
from tests.support import ROOT

QUESTION = "Isn't the  brown dog under the table?"
CODE = f"""
import sys
from binvqa.answering import ahead
from binvqa.language.tuple_table import tuple_table

ahead.local_cpus = lambda: 2
for question in ({QUESTION!r}, "Is it " * 400):
    with ahead.parsing_meanwhile(question):
        pass
print(tuple_table([{" ".join(QUESTION.split())!r}]).to_pylist()[0])
assert "spacy" not in sys.modules
"""


def test_another_process_finds_the_same_tuple_and_leaves_a_refusal_to_the_model():
    done = subprocess.run([sys.executable, "-c", CODE], cwd=ROOT, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{extract_tuples([QUESTION])[0]._asdict()}\n", "")
