import pytest

from nncli.experiments.expect import judge

METRICS = {
    "epochs": 40,
    "stop_reason": "epoch-limit",
    "solved": True,
    "train": {"loss": 0.1},
    "test": None,
    "validation": {"loss": 0.3},
    "topology": [2, 4, 1],
    "notes": [{"code": "plateau", "message": ""}],
}


@pytest.mark.parametrize(
    ("key", "true", "false"),
    [
        ("epochs", 40, 41),
        ("epochs", ">= 40", "> 40"),
        ("epochs", "> 2 and < 5e1", "> 2 and < 30"),
        ("epochs", "41 +- 1", "42 ± 1"),
        ("epochs", "!= 3", "!= 40"),
        ("train.loss", "< 0.5 * validation.loss", "< 0.3 * validation.loss"),
        ("train.loss", "< epochs", "< test.loss"),
        ("stop_reason", "epoch-limit", "cycle"),
        ("solved", "true", False),
        ("topology", [2, 4, 1], [2, 4]),
        ("topology.-2", "= 4", "< 4"),
        ("notes", "has plateau", "has cycle"),
        ("test", "null", "> 0"),
    ],
)
def test_claims(key, true, false):
    assert [judge({key: claim}, METRICS)[0]["met"] for claim in (true, false)] == [True, False]


def test_a_claim_on_nothing_is_not_met():
    assert not any(each["met"] for each in judge({"nothing": "null", "test.loss": "< 1"}, METRICS))
