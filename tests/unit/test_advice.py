import pytest

from skillgrid.cases.advice import advise
from skillgrid.cases.case import Case

SOUND = [
    Case(
        prompt="How long should sencha steep?",
        should_trigger=True,
        checks=["Gives a time in minutes"],
    ),
    Case(prompt="my oolong is bitter, is there a tea timer rule", should_trigger=True),
    Case(prompt="Write a unit test for my kettle driver", should_trigger=False),
    Case(prompt="How long should coffee steep?", should_trigger=False),
]


def advice(*more, cases=SOUND):
    return [
        (a.code, len(a.case_keys)) for a in advise([*cases, *more], "tea-timer", "A tea timer.")
    ]


def test_sound_cases_get_no_advice():
    assert advice() == []


@pytest.mark.parametrize(
    ("case", "found"),
    [
        ({"prompt": "Use Tea-Timer on this", "should_trigger": True}, ("names_skill", 1)),
        ({"prompt": "Run the tea timer skill", "should_trigger": True}, ("names_skill", 1)),
        (
            {"prompt": "This is a test: brew something", "should_trigger": True},
            ("speaks_of_testing", 1),
        ),
        (
            {"prompt": "how long should my sencha steep", "should_trigger": True},
            ("near_duplicates", 2),
        ),
        ({"prompt": "Matcha?", "checks": ["The response is good."]}, ("vague_expectation", 1)),
    ],
)
def test_a_misleading_case_is_named(case, found):
    assert advice(Case(**case)) == [found]


def test_a_set_that_is_all_alike_is_told_so():
    alike = [
        Case(prompt=f"Brew {tea}", should_trigger=True) for tea in ("sencha", "assam", "oolong")
    ]

    assert advice(cases=alike) == [("no_negatives", 0), ("one_phrasing", 3)]
