"""What a word is, for each tokeniser. A model is tied to its tokeniser, so a change here needs a new name."""

from dataclasses import dataclass

_KATAKANA = r"\p{Katakana}ーｰﾞﾟ"
KANA = rf"\p{{Hiragana}}{_KATAKANA}"
_CJK = rf"\p{{Han}}{KANA}"
# The scripts of South-East Asia that have no spaces between words.
_SOUTH_EAST = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED = _CJK + _SOUTH_EAST
SYMBOL = r"[\p{P}\p{S}]"

_LABEL = r"[A-Za-z0-9]+(?:-[A-Za-z0-9]+){0,3}"  # bounded, so that the search stays linear
_ADDRESS_START = r"(?:[Hh]ttps?://|HTTPS?://|ftp://|@)(?:www[0-9]?\.)?|www[0-9]?\.|WWW\."
_ADDRESS = (
    rf"(?:{_ADDRESS_START}){_LABEL}(?:\.{_LABEL}){{1,6}}|https?://{_LABEL}"
    rf"|(?:{_LABEL}\.){{1,4}}(?:com|org|edu|gov|net|COM|ORG|EDU|GOV)(?:\.[a-z]{{2}})?(?-u:\b)"
)


def _spaced_words(unspaced: str) -> list[str]:
    first = rf"[[\p{{L}}\p{{N}}]--[{unspaced}]]"
    following = rf"[[\p{{L}}\p{{N}}\p{{M}}\u00ad\u200c]--[{unspaced}]]"
    return [
        r"[0-9]+(?:[.,][0-9]+)+",  # 1,250,000 is one number
        r"(?:[A-Za-z]\.){2,}",  # U.S.
        r"[CFcf]#",
        rf"{first}{following}*(?:\+\+|['’][tT](?-u:\b))?",  # c++; won't, which is not "won"
    ]


# A soft hyphen, the two marks that make an emoji of a digit, a curly apostrophe, and what İ lowers to.
_FOLDED = {"\u00ad": "", "\ufe0f": "", "\u20e3": "", "’": "'", "i\u0307": "i"}
# Thai and Lao letters that NFKC takes apart, though nobody types them so.
_RECOMPOSED = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}
# The vowel marks of Arabic and Hebrew, which writers mostly leave out, and Arabic's stretching stroke.
_OPTIONAL_MARKS = r"[\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u0640\u0591-\u05c7]"


@dataclass(frozen=True)
class WordRules:
    pattern: str  # finds words, and runs of unspaced script
    folded: dict[str, str]
    dropped: str | None = None  # from inside a word, once it is folded
    uses_icu: bool = False


WORD_RULES = {
    "ascii": WordRules("[A-Za-z]+", _FOLDED),
    "unicode": WordRules(
        "|".join(
            [
                _ADDRESS,
                rf"[{_CJK}\u3099\u309a]+",
                rf"[[{_SOUTH_EAST}]&&[\p{{L}}\p{{M}}]]+",
                rf"[[{_SOUTH_EAST}]&&\p{{N}}]+",
                *_spaced_words(UNSPACED),
            ]
        ),
        _FOLDED | _RECOMPOSED,
        rf"^(?:{_ADDRESS_START})|{_OPTIONAL_MARKS}",
        uses_icu=True,
    ),
    "unicode-1": WordRules(
        "|".join(
            [rf"\p{{Han}}+|[\p{{Hiragana}}\u3099\u309a]+|[{_KATAKANA}\u3099\u309a]+", *_spaced_words(_CJK)]
        ),
        _FOLDED,
    ),
}
