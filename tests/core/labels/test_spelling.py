from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.labels.spelling import spelling_key

SAME = [
    ["machine learning", "Machine-Learning", "MachineLearning", "machine_learning", "#MachineLearning"],
    ["python 3", "Python3", "python-3", "ｐｙｔｈｏｎ３"],
    ["node.js", "NodeJS", "node js"],
    ["café", "cafe\u0301", "CAFÉ"],
    ["2010-2011", "2010–2011"],
    ["data science", "data\u00a0 science", "data\u200bscience", "data science,"],
    ["Машинное обучение", "машинное-обучение"],
    ["ΟΔΟΣ", "οδος"],
    ["İzmir", "izmir"],
    ["机器学习", "机器 学习"],
    ["딥러닝", "딥 러닝"],
]
DIFFERENT = [
    ["c", "c++", "c#", "c--", "c/c++", "c*"],
    [".net", "net", "_net", "@net"],
    ["3.1", "31", "3-1", "3/1", "3 1", "3,1", "3.10", "-3.1"],
    ["python 3.1", "python 31", "python 3-1"],
    ["E11.9", "E119", "E1.19"],
    ["102", "10²"],
    ["A+", "A", "A-"],
    ["b-tree", "b+tree", "b*tree"],
    ["temp -5", "temp 5"],
    ["i/o", "io", "iOS"],
    ["F-1", "F1"],
    ["re-sign", "resign"],
    ["co-op", "coop"],
    ["__init__", "init"],
    ["Maße", "Masse"],
    ["año", "ano"],
    ["мой", "мои"],
    ["काम", "कम", "कीम"],
    ["バス", "パス", "ハス"],
    ["ビール", "ビル"],
    ["🐍", "🐼", "???", "-", ""],
]


@pytest.mark.parametrize("tags", SAME)
def test_spellings_of_one_name_share_a_key(tags):
    assert len(set(map(spelling_key, tags))) == 1


@pytest.mark.parametrize("tags", DIFFERENT)
def test_different_names_do_not(tags):
    assert [pair for pair in combinations(tags, 2) if len(set(map(spelling_key, pair))) == 1] == []


@given(st.from_regex(r"[a-z]{0,6} ?[0-9]{1,3}([-. ][0-9]{1,2}){0,2}", fullmatch=True))
def test_a_key_keeps_its_numbers_whole(tag):
    assert spelling_key(tag).endswith(tag.lstrip("abcdefghijklmnopqrstuvwxyz "))
