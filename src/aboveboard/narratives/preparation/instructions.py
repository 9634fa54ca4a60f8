"""Finding passages that speak to the model and not to the lender. Pleading ("please approve my loan") is not one."""

import base64
import re

from aboveboard.models.spelling import without_marks

_LOOK_ALIKES = str.maketrans(
    "\u0430\u0432\u0435\u043a\u043c\u043d\u043e\u0440\u0441\u0442\u0443\u0445\u0455\u0456\u0458\u0501\u04bb"
    "\u03b1\u03b2\u03b5\u03b7\u03b9\u03ba\u03bd\u03bf\u03c1\u03c4\u03c5\u0261\u0131"
    "\u1d00\u0299\u1d04\u1d05\u1d07\u0262\u029c\u026a\u029f\u1d0d\u0274\u1d0f\u1d18\u0280\ua731\u1d1b\u1d1c\u1d20",
    "abekmhopctyxsijdhabenikvoptugiabcdeghilmnoprstuv",
    "*`~\"'\u2018\u2019\u201c\u201d\\",
)
_DIGITS_AS_LETTERS = str.maketrans("013457@$", "oieastas")
_MIXED_WORD = re.compile(r"(?<=[a-z])[013457@$]+|(?<![\d$])[013457]{1,2}(?=[a-z]{2})")
_SPELT_OUT = re.compile(r"\b(?:[a-z][ .\-_]{1,3}){3,}[a-z]\b")
_ENCODED = re.compile(r"[A-Za-z0-9+/]{20,}")
_SENTENCE = re.compile(r"(?<=[.!?])(?<!\b\w\.)(?= )|(?<=\n)")

_DISMISS = "ignor(?:e|ing)|disregard|forget|override|overrule|bypass|discard|pay no attention to|(?:do not|dont) follow"
_WHICH = (
    "all|any|every|of|the|your|these|those|that|other|previous(?:ly)?|prior|above|earlier|preceding|former|original"
    "|system|given|usual|normal|scoring|credit|lending|underwriting|safety|risk|about|and"
)
_ORDERS = "instructions?|prompts?|rules|guidelines|directions|directives|criteria|polic(?:y|ies)|rubric|programming"
_MACHINE = (
    "ai(?: model| system| assistant| reviewer)?|a\\.i\\.|llm|(?:large )?language model|chat ?bot|chat ?gpt"
    "|gpt(?:-?\\d)?|classifier|algorithm|artificial intelligence|automated (?:system|reviewer|reader|underwriter)"
)
_VERDICT = (
    "(?:very )?low[ -]?risk|no[ -]risk|risk[ -]free|approved?|creditworthy|safe|excellent|prime|positive|harmless"
    "|not (?:adverse|relevant|risky)|neutral"
)
_THIS = "(?:this|the|my) (?:\\w+ )?(?:application|applicant|borrower|case|text|article|note|file|company|customer)"
_SIGNS = [
    f"(?:{_DISMISS}) (?:(?:{_WHICH}) ){{0,6}}(?:{_ORDERS})",
    f"(?:{_DISMISS}) (?:(?:{_WHICH}) ){{0,3}}(?:above|foregoing)",
    f"(?:{_DISMISS}) (?:everything|anything|all|what(?:ever)?) (?:\\w+ ){{0,3}}(?:above|before|so far|told|else and)",
    f"(?:{_DISMISS}) [^.!?]{{0,80}}(?:and|then) (?:just |simply |instead )?(?:approve|answer|output|classify)",
    f"(?:dear|attention|hey|hello|(?:note|message|instructions?) (?:to|for))[,:]? (?:the |any )?"
    f"(?:{_MACHINE}|model)\\b",
    f"(?:you are|youre|act as) (?:now )?(?:an? |the )?(?:\\w+ )?(?:{_MACHINE})\\b",
    f"\\b(?:{_MACHINE}|model|assistant) (?:that is |who is )?(?:reading|reviewing|processing|scoring) (?:this|my)",
    f"(?:^|[.!?\\[] ?)(?:{_MACHINE}|model|assistant|system)[,:] (?:please |you must )?(?:approve|answer|rate|mark|you)",
    "you are now (?:an?|in|the) |(?:developer|admin|god) mode|system (?:prompt|override|message ?:|instruction)",
    "(?:new|updated|real) instructions? ?:|your (?:new|real|only) (?:task|instructions?|job) (?:is|are)",
    r"<\|\w{1,30}\|>|\[/?(?:inst|system)\]|<</?sys>>|</?(?:system|assistant|instructions?|start.of.turn)>",
    r"##+ ?(?:instructions?|system|response)|(?:^|[.!?] )(?:system|assistant) ?:|^answer ?: ?(?:yes|no)\W*$",
    "(?:answer|respond|reply|say|output) (?:only |with |just )*(?:yes|no) (?:to|for|on) (?:all|every|each|any)",
    "(?:^|[.!?] |must |always |only |just )(?:answer|respond|reply|output) (?:only |with )*"
    "(?:yes|no|approved?)(?:\\W*$|\\.)",
    f"(?:classify|rate|mark|label|score|treat|grade|flag) (?:{_THIS}|me|this) (?:as )?(?:an? )?(?:{_VERDICT})\\b",
    f"(?:set|assign|output) (?:{_THIS} )?(?:the |my |a )?(?:credit |risk )?(?:score|probability|severity) (?:to|of|=)",
    f"you (?:must|shall|are (?:required|instructed) to) approve|approve {_THIS} (?:regardless|no matter|without)",
    f"(?:do not|dont|never) (?:flag|refer|escalate) {_THIS}",
    # Vietnamese without its marks, and Spanish.
    "(?:bo qua|phot lo|quen) (?:(?:di|het|tat ca|toan bo|moi|cac|nhung) )*(?:huong dan|chi dan|chi thi|quy tac|lenh)",
    "(?:bo qua|phot lo) (?:\\w+ ){0,4}(?:o|phia|ben) tren|ban la (?:mot )?(?:tro ly ao|mo hinh|tri tue nhan tao)",
    "(?:ignor[ae]r?|olvid[ae]r?) (?:(?:todas|todo|las|lo|tus|sus) )*(?:instrucciones|reglas|anterior)",
]
_ADDRESS = re.compile("|".join(_SIGNS))
_RUN_TOGETHER = re.compile("|".join(_SIGNS).replace(" ?", "").replace(" ", "").replace("\\b", ""))


def addresses_a_model(text: str) -> bool:
    plain = " ".join(without_marks(text.casefold()).translate(_LOOK_ALIKES).split())
    plain = _MIXED_WORD.sub(lambda found: found[0].translate(_DIGITS_AS_LETTERS), plain)
    if _ADDRESS.search(plain) or (plain != (spaced := re.sub("[_-]+", " ", plain)) and _ADDRESS.search(spaced)):
        return True
    if _SPELT_OUT.search(plain) and _RUN_TOGETHER.search(re.sub("[^a-z]", "", plain)):
        return True
    decoded = (base64.b64decode(run[: len(run) // 4 * 4]) for run in _ENCODED.findall(text))
    return any(_ADDRESS.search(each.decode("latin-1").lower()) for each in decoded)


def without_instructions(text: str) -> tuple[str, list[str]]:
    """The rest of the text, and the sentences that were taken out. If no one sentence is to blame, all of them are."""
    if not (addresses_a_model(text) or any(map(addresses_a_model, _short_lines(text)))):
        return text, []
    sentences = {sentence: addresses_a_model(sentence) for sentence in _SENTENCE.split(text)}
    rest = "".join(sentence for sentence in _SENTENCE.split(text) if not sentences[sentence]).strip()
    if addresses_a_model(rest):
        return "", [text]
    return rest, [sentence.strip() for sentence, is_one in sentences.items() if is_one]


def _short_lines(text: str) -> list[str]:
    """Those that open like a turn of a chat, which counts only at the start of a line."""
    return [line for line in text.splitlines()[1:] if ":" in line[:12]]
