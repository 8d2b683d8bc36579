import json

import pytest

from binvqa.datasets.corrections import Correction, Referent, read_corrections
from binvqa.errors import DataError


def read(content):
    return read_corrections([("c.json", json.dumps(content).encode())])


@pytest.mark.parametrize(
    "content",
    [
        {"Corrections": [{"Question_ID": "7", "Primary": "dog", "Primary_Object": {"Name": "Dog01"}}]},
        [{"questionId": 7.0, "PRIMARY ": "dog", "primaryObject": "Dog01"}],
        {"corrections": [{"question id": 7, "primary": "dog", "primary-object": {"name": "Dog01"}}] * 2},
    ],
)
def test_keys_are_read_however_they_are_spelt(content):
    assert read(content) == ({"7": Correction("7", "dog", primary_object=Referent("Dog01"))}, [])


@pytest.mark.parametrize("key", ["primry", "P", "subject", "secondary_obj", "relations"])
def test_a_key_that_may_be_meant_as_a_correction_is_refused(key):
    with pytest.raises(DataError, match=f"c.json, correction 1: unknown key '{key}'"):
        read([{"question_id": 7, "primary": "dog", key: "cat"}])


def test_other_keys_are_named_unless_nothing_else_is_there():
    assert read([{"question_id": 7, "primary": "dog", "note": "unsure"}])[1] == ["note"]
    with pytest.raises(DataError, match="unknown key 'first'"):
        read([{"question_id": 7, "first": "dog"}])
