"""How text becomes words, and words a vocabulary."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from lablda_core.settings.base import Group

Language = Literal[
    "auto", "none", "arabic", "chinese", "danish", "dutch", "english", "finnish", "french", "german",
    "hungarian", "italian", "japanese", "khmer", "lao", "norwegian", "portuguese", "romanian", "russian",
    "spanish", "swedish", "thai", "turkish",
]  # fmt: skip

_ISO_CODES = {
    "ar": "arabic", "zh": "chinese", "da": "danish", "nl": "dutch", "en": "english", "fi": "finnish",
    "fr": "french", "de": "german", "hu": "hungarian", "it": "italian", "no": "norwegian",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "es": "spanish", "sv": "swedish", "tr": "turkish",
    "ja": "japanese", "km": "khmer", "lo": "lao", "th": "thai",
}  # fmt: skip


def _language_name(given: Any) -> Any:
    return _ISO_CODES.get(given.lower(), given.lower()) if isinstance(given, str) else given


class TokenSettings(Group):
    """Tokenising"""

    tokeniser: Literal["unicode", "ascii", "unicode-1"] = "unicode"
    """What a word is: letters and digits of any script, a-z alone, or as in models of format 1."""
    strip_html: bool = False
    """Skip HTML tags, scripts and styles, and decode entities."""


class VocabularySettings(Group):
    """Vocabulary"""

    language: Annotated[Language, BeforeValidator(_language_name)] = "auto"
    """Picks stop words and a stemmer, by name or ISO code. auto finds the stop words and does not stem."""
    word_forms: Literal["auto", "keep", "stem", "lemma"] = "auto"
    """Keep words, stem them (Snowball) or use English WordNet lemmas. auto stems if a language is named."""
    stop_list: Literal["bundled", "nltk", "none"] = "bundled"
    """Which stop words to drop. NLTK's are fetched once."""
    stop_words: tuple[str, ...] = ()
    """More words to drop."""
    phrases: bool = False
    """Join pairs of words that often stand together, such as "interest rate"."""
    min_count: PositiveInt = 1
    """Drop words that occur fewer times."""
    min_df: PositiveInt = 1
    """Drop words that occur in fewer documents."""
    max_df: float = Field(default=1.0, gt=0, le=1)
    """Drop words that occur in more than this share of the documents."""
    max_words: PositiveInt | None = None
    """Keep only this many of the most frequent words."""
