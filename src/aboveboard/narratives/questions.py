"""From a spec's keys to the question that a card pins, and from that to the question that a reader takes."""

from typing import Any

from aboveboard.errors import InputError, suggestion
from aboveboard.narratives.preparation import VERSION
from aboveboard.narratives.readers import Readers
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.pack import Question
from aboveboard.scorecard.asked import Asked, ReaderPin, answer_column
from aboveboard.scorecard.spec import FeatureSpec, PinnedFeature, Spec
from aboveboard.tables import level_key

EVEN_ODDS = 0.5


def pinned(spec: Spec, readers: Readers) -> Spec:
    """The spec with each text feature's question and reader settled. No model is loaded."""
    features, pins = dict(spec.features), dict[object, ReaderPin]()
    for name, given in spec.features.items():
        if given.text and not given.asked:
            try:
                if (reader := given.reader or spec.reader) not in pins:
                    pins[reader] = readers.pin(reader)
                asked = _asked(name, given, pins[reader], readers.find(pins[reader]).card)
            except InputError as error:
                raise InputError(f"features.{name}: {error}") from None
            features[name] = PinnedFeature(**dict(given), pin=asked)
    return spec.replace(features=features)


def questions_of(spec: Spec) -> dict[str, Asked]:
    """Of a pinned spec, by the column of each answer."""
    return {answer_column(name): given.asked for name, given in spec.features.items() if given.asked}


def question_of(asked: Asked) -> Question:
    options = dict(asked.options)
    return Question(
        id=asked.id, type=asked.type, text=asked.question, options=options, rubric=asked.rubric, costly=asked.costly
    )


def _asked(name: str, given: FeatureSpec, pin: ReaderPin, card: ReaderCard) -> Asked:
    question = _of_the_pack(given, card) or _written_out(name, given)
    counted = given.answer or (("yes",) if question.type == "yes_no" else ())
    for key in (*counted, *map(str, given.order or ())):
        if key not in question.options:
            hint = suggestion(key, question.options) or f" They are {', '.join(question.options)}."
            raise InputError(f"{key!r} is not one of the question's options.{hint}")
    if set(counted) == set(question.options):
        raise InputError("`answer` lists every option, so it would always be yes. Remove some.")
    _check_kind(given, question, counted)
    asked = Asked(
        columns=given.text or (),
        id=question.id,
        type=question.type,
        question=question.text,
        options=tuple(question.options.items()),
        rubric=question.rubric,
        costly=question.costly,
        counted=counted,
        threshold=(given.threshold or EVEN_ODDS) if counted else None,
        reader=pin,
        preparation=VERSION,
    )
    for edge in given.edges or ():
        if not asked.allows_edge(edge, given.risk):
            raise InputError(
                f"with an edge at {edge:g}, the reason would be given where the reader's answer is against it. "
                f"Remove that edge, or move `threshold` (now {asked.threshold:g}) to it."
            )
    return asked


def _of_the_pack(given: FeatureSpec, card: ReaderCard) -> Question | None:
    """A question of the reader's own pack may be named by its id or in its words."""
    known = card.pack.questions if card.pack else ()
    found = next((each for each in known if given.question in (each.id, each.text)), None)
    if card.kind == "encoder" and (found is None or found.id not in card.trained):
        hint = suggestion(str(given.question), card.trained) or f" It knows {', '.join(card.trained)}."
        raise InputError(f"the reader {card.name} answers only the questions that it was trained on.{hint}")
    if found is None and len(str(given.question).split()) == 1 and str(given.question).isascii():
        hint = suggestion(str(given.question), [each.id for each in known])
        raise InputError(f"{given.question!r} is not in the pack of {card.name}. Write the question out.{hint}")
    if found and (given.type not in (None, found.type) or list(given.options or found.options) != found.keys):
        raise InputError(f"the reader's pack sets the type and options of {found.id!r}. Remove `type` and `options`.")
    return found


def _written_out(name: str, given: FeatureSpec) -> Question:
    is_yes_no = not given.options or set(given.options) == {"yes", "no"}
    kind = given.type or ("yes_no" if is_yes_no else "choice" if given.is_text or given.answer else "score")
    content: dict[str, Any] = {"id": name, "type": kind, "text": given.question, "options": given.options}
    if kind == "choice" and given.answer and set(given.answer) < set(given.options or ()):
        content["costly"] = given.answer  # so that one passage of a long text is enough
    return Question.checked(content, "its question")


def _check_kind(given: FeatureSpec, question: Question, counted: tuple[str, ...]) -> None:
    is_category = question.type == "choice" and not counted
    if is_category and not given.is_text:
        raise InputError('a choice has no direction. Set risk = "category", give `order`, or name one `answer`.')
    if given.is_text and not is_category:
        raise InputError('the answer is a number. Set risk to "rises", "falls" or "free", and give no `order`.')
    if given.threshold and not counted:
        raise InputError("`threshold` is for a yes or no. Remove it, or name the options that count as `answer`.")
    if is_category and given.order and set(map(str, given.order)) != set(question.options):
        raise InputError("`order` must list every option of the question. Add the others.")
    if is_category and len({level_key(key) for key in question.options} - {None}) < len(question.options):
        raise InputError("two options are spelt alike, or one is spelt like a missing value (N/A). Rename it.")
