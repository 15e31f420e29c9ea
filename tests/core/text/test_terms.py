from typing import get_args

import polars as pl
import pytest
from nltk.stem import SnowballStemmer, WordNetLemmatizer

from lablda_core.errors import InputError
from lablda_core.settings.text import Language
from lablda_core.text.nltk_data import noun_lemmas
from lablda_core.text.terms import TermRules

LANGUAGES = [name for name in get_args(Language) if name not in ("auto", "none")]
ENGLISH = "The war and the die were cast, and it is all over for them."
GERMAN = "Die Häuser und das Haus sind nicht mit dem Garten verbunden."


@pytest.mark.parametrize(
    "text, words",
    [
        (ENGLISH, "war die cast"),
        (GERMAN, "häuser haus garten verbunden"),
        ("Le chat et les chiens sont dans la maison avec nous", "chat chiens maison"),
        ("我们在北京的大学和他们学习了数学", "北京 大学 学习 数学"),
    ],
)
def test_the_language_is_found_and_its_function_words_go(text, words, learn, read_as):
    assert read_as(learn([text]), text) == words.split()


def test_a_mixed_corpus_loses_both_languages_function_words(learn):
    assert {"the", "und"}.isdisjoint(learn([ENGLISH, GERMAN]).words)


@pytest.mark.parametrize(
    "language, words",
    [
        ("english", "computer interest research system information state world work new us may fire bill"),
        ("german", "jahr zeit mensch recht leben arbeit staat geld wissen morgen"),
        ("french", "été état or son avions personne droit travail"),
        ("spanish", "estado trabajo tiempo poder general verdad"),
        ("italian", "stato lavoro tempo governo vita"),
        ("russian", "человек жизнь время год мир работа"),
        ("chinese", "安全 发展 问题 研究 系统"),
    ],
)
def test_stop_lists_drop_no_content_words(language, words, learn, read_as):
    assert read_as(learn([words], language=language, word_forms="keep"), words) == words.split()


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_stop_words_in_the_tokenisers_spelling(language, learn):
    stop_words = learn(["zebra"], language=language).rules.stop_words
    assert len(stop_words) > 40
    assert learn([" ".join(stop_words), "zebra"], language=language).words.to_list() == ["zebra"]


def test_a_named_language_stems_and_shows_the_commonest_form(learn, read_as):
    vocabulary = learn([GERMAN, "Häuser"], language="DE")
    assert read_as(vocabulary, "Haus des Hauses") == ["häuser", "häuser"]
    assert "haus" in vocabulary.terms


def test_a_stem_does_not_depend_on_the_words_before_it():
    words = ["عليها", "كتبوا"]
    alone = [SnowballStemmer("arabic").stem(word) for word in words]
    assert TermRules(stemmer="arabic").apply(pl.Series(words)).to_list() == alone


def test_small_numbers_amounts_and_blobs_go(learn):
    assert sorted(learn([f"7 42 404 1987 3.14 1,000 mp3 {'x' * 65}"]).words) == ["1987", "404", "mp3"]


def test_no_stop_list_keeps_everything(learn, read_as):
    assert read_as(learn([ENGLISH + " 7"], stop_list="none"), "the 7") == ["the", "7"]


def test_ready_made_tokens_lose_nothing(learn, read_as):
    tokens = [*ENGLISH.split(), "7", "New York"]
    assert read_as(learn([tokens]), tokens) == tokens


def test_the_users_stop_words_go_in_any_case_and_form(learn):
    text = "Patients and a patient in hospital"
    assert sorted(learn([text], stop_words=["PATIENTS"]).words) == ["hospital", "patient"]
    assert learn([text], stop_words=["PATIENTS"], language="en").words.to_list() == ["hospital"]


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"language": "chinese", "word_forms": "stem"}, "no stemmer"),
        ({"word_forms": "lemma"}, "English, not german"),
        ({"language": "klingon"}, "Bad setting language"),
    ],
)
def test_impossible_settings(settings, cause, learn):
    with pytest.raises(InputError, match=cause):
        learn([GERMAN], **settings)


@pytest.mark.parametrize(
    "settings, package", [({"stop_list": "nltk"}, "stopwords"), ({"word_forms": "lemma"}, "wordnet")]
)
def test_absent_nltk_data_is_one_line_when_offline(settings, package, learn, nltk_folder, capsys):
    with pytest.raises(InputError, match=f"nltk.downloader {package}.* NLTK said: Error loading") as raised:
        learn([ENGLISH], **settings)
    assert "\n" not in str(raised.value)
    assert capsys.readouterr() == ("", "")


def test_stems_and_bundled_stop_words_need_no_data(learn, nltk_folder):
    assert learn(["the running"], language="english").terms.to_list() == ["run"]


def test_lemmas_follow_wordnets_files_and_outlive_them(learn, read_as, nltk_folder):
    wordnet = nltk_folder / "corpora" / "wordnet"
    wordnet.mkdir(parents=True)
    (wordnet / "index.noun").write_text("church n 1\ngoose n 1\npony n 1\n")
    (wordnet / "noun.exc").write_text("geese goose\n")
    vocabulary = learn(["churches goose ponies running"], word_forms="lemma")
    (wordnet / "index.noun").unlink()
    noun_lemmas.cache_clear()
    assert read_as(vocabulary, "church geese ponies running") == ["church", "goose", "pony", "running"]


def test_lemmas_equal_nltks(real_nltk_data):
    from nltk.corpus import wordnet

    lemmas = dict(noun_lemmas().iter_rows())
    nouns = sorted(noun for noun in wordnet.all_lemma_names("n") if noun.isalpha())[::10]
    words = [*lemmas, *(noun + ending for noun in nouns for ending in ("", "s", "es", "ses", "ing"))]
    words = [word for word in words if word.isalpha()]
    expected = list(map(WordNetLemmatizer().lemmatize, words))
    assert TermRules(lemmas=lemmas).apply(pl.Series(words)).to_list() == expected
