import html

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.settings import TokenSettings
from lablda_core.text.tokeniser import fold, tokenise, tokenise_with_spans
from lablda_core.text.tokens import Tokens

PIECES = [
    *"aZ7 \n.,'’+#-_<>&éßİﬁ½Жж中文学カｶﾞ한ह\u0301\u00ad\u200d\x00👩🔬",
    *[
        "北京大学",
        "don't",
        "U.S.",
        "1,250",
        "c++",
        "1️⃣",
        "น้ำรั่ว",
        "๑",
        "の",
        "𠮷",
        "كِ",
        "ـ",
        "www.",
        "http://",
        "@",
        ".com",
    ],
]
MARKUP = ["<p>", "</b >", "<a href='x>y'>", "<!-- c -->", "<style>s</style>", "&eacute;", "&#20013;", "&#39;"]


def texts_of(pieces):
    return st.lists(st.none() | st.lists(st.sampled_from(pieces), max_size=30).map("".join), max_size=5)


def as_lists(tokens):
    words = tokens.words.gather(tokens.ids).to_list()
    return [words[first:last] for first, last in zip(tokens.offsets, tokens.offsets[1:], strict=False)]


def words_of(text, **settings):
    return as_lists(tokenise(pl.Series([text]), TokenSettings(**settings)))[0]


def originals(text, **settings):
    _, starts, ends = tokenise_with_spans(pl.Series([text]), TokenSettings(**settings))
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


@pytest.mark.parametrize(
    "text, words",
    [
        ("Crème BRÛLÉE, Straße", "crème brûlée straße"),
        ("cre\u0300me ﬁne ＡＢＣ co\u00adop İstanbul", "crème fine abc coop istanbul"),
        ("C++ or C#, in the U.S., for 1,250.50", "c++ or c# in the u.s. for 1,250.50"),
        ("won’t John's l'été e-mail snake_case", "won't john s l été e mail snake case"),
        ("Привет мир हिन्दी भाषा 한국어", "привет мир हिन्दी भाषा 한국어"),
        ("我们在北京大学学习Python编程。", "我们 在 北京大学 学习 python 编程"),
        ("ｶﾞｲﾄﾞ ガイド", "ガイド ガイド"),
        ("good👩‍🔬work 1️⃣", "good work 1"),
        (" ... ", ""),
        ("ท่อน้ำรั่วใต้อ่าง OK", "ท่อ น้ำ รั่ว ใต้ อ่าง ok"),
        ("ສະບາຍດີປະເທດລາວ", "ສະບາຍດີ ປະເທດ ລາວ"),
        ("ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។", "ខ្ញុំ ស្រលាញ់ ប្រទេស កម្ពុជា"),
        ("請求書、お問い合わせの電話番号", "請求 書 お 問い合わせ の 電話 番号"),
        ("كِتَابٌ كتـــاب שָׁלוֹם", "كتاب كتاب שלום"),
        ("See https://www.Example.com/boilers or www.gov.uk.", "see example.com boilers or gov.uk"),
        ("bob@cs.cmu.edu, amazon.com, done.Come", "bob cs.cmu.edu amazon.com done come"),
    ],
)
def test_words(text, words):
    assert words_of(text) == words.split()


def test_the_tokeniser_of_format_1_stays_as_it_was():
    text = "https://www.example.com ท่อน้ำ 問い合わせ كِتَاب"
    expected = ["https", "www", "example", "com", "ท่อน้\u0e4d\u0e32", "問", "い", "合", "わせ", "كِتَاب"]
    assert words_of(text, tokeniser="unicode-1") == expected


def test_the_ascii_tokeniser_keeps_letters_alone():
    assert words_of("Don't buy 3D cafés", tokeniser="ascii") == ["don", "t", "buy", "d", "caf", "s"]


@pytest.mark.parametrize(
    "text, words",
    [
        ("<p class=x>one</p><br/>two&nbsp;three", "one two three"),
        ("caf&eacute;s don&#39;t C&#43;&#43; &#20013;&#25991;", "cafés don't c++ 中文"),
        ("<script>if (a<b) c()</script>x<STYLE>p {}</STYLE><!-- y -->z", "x z"),
        ('<a title="a > b" href=c>link</a>', "link"),
        ("<style-guide>kept</style-guide> too", "kept too"),
        ("a < b and c > d, &lt;em&gt;", "a b and c d em"),
    ],
)
def test_html(text, words):
    assert words_of(text, strip_html=True) == words.split()


def test_html_stays_unless_asked():
    assert words_of("<em>x</em>") == ["em", "x", "em"]


def test_spans_count_characters_of_the_original():
    assert originals("👩‍🔬 Cre\u0300me ﬁne，北京大学学习") == ["Cre\u0300me", "ﬁne", "北京大学", "学习"]
    assert originals("<b>Caf&eacute;</b> &#1;&#20013;&#25991;!", strip_html=True) == [
        "Caf&eacute;",
        "&#20013;&#25991;",
    ]


@pytest.mark.parametrize("tokeniser", ["unicode", "unicode-1", "ascii"])
@pytest.mark.parametrize("strip_html", [False, True])
@given(texts=texts_of(PIECES + MARKUP))
def test_each_span_holds_its_token(texts, tokeniser, strip_html):
    column = pl.Series(texts, dtype=pl.String)
    settings = TokenSettings(tokeniser=tokeniser, strip_html=strip_html)
    tokens, starts, ends = tokenise_with_spans(column, settings)
    assert as_lists(tokens) == as_lists(tokenise(column, settings))
    for text, words, first in zip(texts, as_lists(tokens), tokens.offsets, strict=False):
        spans = np.column_stack([starts, ends])[first : first + len(words)]
        assert (np.diff(spans.ravel()) >= 0).all()
        found = [html.unescape(text[start:end]) if strip_html else text[start:end] for start, end in spans]
        assert fold(pl.Series(found, dtype=pl.String), tokeniser).to_list() == words


@given(st.lists(st.lists(st.text("aÉ中 👩", min_size=1), max_size=5), max_size=5))
def test_ready_made_tokens_are_kept_and_placed_in_their_joined_text(documents):
    tokens, starts, ends = tokenise_with_spans(
        pl.Series(documents, dtype=pl.List(pl.String)), TokenSettings()
    )
    assert as_lists(tokens) == documents
    texts = [" ".join(document) for document in documents for _ in document]
    found = [text[start:end] for text, start, end in zip(texts, starts, ends, strict=True)]
    assert found == [token for document in documents for token in document]


@given(texts_of(PIECES), texts_of(PIECES))
def test_saved_shards_join_to_the_whole(tmp_path_factory, first, second):
    def through_disk(texts):
        folder = tmp_path_factory.mktemp("tokens")
        tokenise(pl.Series(texts, dtype=pl.String), TokenSettings()).save(folder)
        return Tokens.load(folder)

    joined = Tokens.join([through_disk(first), through_disk(second)])
    assert as_lists(joined) == as_lists(through_disk(first + second))


def test_threads_do_not_change_the_tokens():
    texts = pl.Series([f"word{number} and more" for number in range(5000)])
    assert as_lists(tokenise(texts, TokenSettings(), 3)) == as_lists(tokenise(texts, TokenSettings(), 1))
