"""What people call things: sections, states, phases and fields, in the languages met in real scratchpads."""

import re
from typing import NamedTuple

from padwork.scratchpad.board import State
from padwork.scratchpad.outline import Part
from padwork.scratchpad.text import unescape


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_CRITERIA = (
    r"(?:success|acceptance|completion) criteri(?:a|on)|definition of done|(?:成功|验收|完成)标准"
    r"|crit[eé]rios? de (?:sucesso|[eé]xito|aceita\w+|aceptaci\w+)"
    r"|критери\w+ (?:успеха|готовности|выполнения|при[её]мки)"
)
# Found anywhere in a heading of any level.
NAMES = {
    Part.GOAL: _any(
        r"background\W+(?:and )?motivation|背景[和与及]动机|(?:contexto|antecedentes) . motiva|и мотивация"
    ),
    Part.CHALLENGES: _any(
        r"^key challenges|challenges\W+(?:and )?analysis|挑战[和与及]分析|desaf[ií]os .*an[aá]lis|^ключевые .* и анализ"
    ),
    Part.BOARD: _any(
        r"status board|^(?:project )?(?:task|kanban) board$|(?:^|状态|任务|进度)看板"
        r"|(?:tablero|quadro|painel|panel) de?l? (?:estado|status)|доска (?:статус|задач|состоян)"
    ),
    Part.TASKS: _any(
        r"tasks? breakdown|^high.level (?:tasks|plan)|任务[拆分][分解]|(?:desglose|divis[aã]o|quebra) .*tare[af]"
        r"|(?:разбивка|декомпозиция) задач"
    ),
    Part.FEEDBACK: _any(
        r"executor\S* feedback|assistance requests|执行者.?反馈|d[oe]l? e[xj]ecutor|связь .*исполнител"
    ),
    Part.LESSONS: _any(
        r"^(?:key |project |technical |user specified )?(?:lessons|learnings)(?:$| ?[(&:/-]| and | from )|lessons learn"
        r"|经验教训|^lecciones|^li[cç][oõ]es|^aprendizados|^(?:извлеч\S+ )?уроки"
    ),
}
# Everyday words, which count only in a main heading of a file that lacks the usual name.
SYNONYMS = {
    Part.GOAL: _any(
        r"^(?:project |current )?(?:background|motivation|objectives?|goals?|overview|context[oe]?)$|^current task\b"
        r"|^objetivo|^(?:项目)?(?:背景|目标)|^цель|^контекст"
    ),
    Part.CHALLENGES: _any(r"^(?:\S+ )?(?:challenges|desaf[ií]os)|^(?:关键|主要)挑战"),
    Part.CRITERIA: _any(rf"^(?:\S+ )?(?:{_CRITERIA})|^可验证的成功"),
}
TASK_LIST = _any(r"\b(?:tasks|to-?dos?|plan|steps|roadmap|backlog|taref?as|задачи|план)\b|任务|计划|待办")
PROGRESS = _any(r"status|progres|to-?do|checklist|estado|状态|进度|статус|прогресс")
SCRATCHPAD = _any(r"(?:\S+ )?scratch ?pad")
DONE_WHEN = _any(rf"(?:(?:{_CRITERIA}|\bdone when)\s?(?:[:：]|$)|\b(?:success|acceptance|criteria|sucesso)[:：])\s*")
FIELD = _any(
    r"(?:status|goal|objective|actions?|notes?|description|details|files?|dependencies|priority|estimated? ?\w*|result"
    r"|deliverables?|last updated|problem|issue|lesson|context|(?:root )?cause|solution|fix|问题|状态|目标"
    r"|(?:current|overall|project) (?:status|phase|progress|mode|role)|progress|blockers?|total \w+|branch)\s?[:：]"
)
# Whole headings that stand among tasks and hold none.
ASIDE = _any(
    r"(?:(?:key|known|potential|technical|implementation|success|estimated|current) )?"
    r"(?:notes|risks?(?: assessment| mitigation| and mitigations?)?|metrics|timeline|legend|blockers|dependencies"
    r"|assumptions|considerations|decisions)\W*|(?:风险|备注|注意事项)\W*"
)
EARLIER = _any(r"^archived?$|^(?:archived|previous|earlier|old) (?:tasks?|plans?|projects?|work)\b|\(archived\)")
PLACEHOLDER = _any(
    r"\W*(?:(?:none|n/a|tbd|empty|nothing|no \w+(?: \w+)?)(?: \w+ed)?(?: yet| so far| currently| at \w+ \w+| for now)?"
    r"|.{0,60}\b(?:(?:to|will) be (?:filled|added|updated|populated|documented|recorded)|will go here).*"
    r"|[(（][^()]*[)）]|暂无.{0,8}|无|待\w{2}|ningun\w+.{0,20}|nenhum.{0,20}|пока нет)?\W*"
)

_STATES = {
    State.DROPPED: r"cancell?ed|superseded|deprecated|obsolete|skipped|abandoned|dropped|won.t (?:do|fix)"
    r"|已?取消|已?放弃|(?:not|no longer) (?:needed|required|relevant|applicable)|cancelad[oa]s?|отмен[её]н\w?",
    State.BLOCKED: r"blocked|已?阻塞|bloquead[oa]s?|заблокирован\w?",
    State.TODO: r"(?:not|partially|partly|mostly|almost|\d\d?%) (?:done|completed?|started)|in.progress|wip"
    r"|pending|to.?do|up next|next|upcoming|backlog|planned|remaining|on hold|paused|deferred|进行中|规划中"
    r"|待(?:办|开始|完成|处理|规划)|未(?:完成|开始)|pendi?entes?|en progreso|em (?:andamento|progresso)"
    r"|a fazer|por hacer|в (?:работе|процессе)",
    State.DONE: r"done|completed?|finished|fixed|resolved|implemented|已?完成|completad[oa]s?|conclu[ií]d[oa]s?|hecho"
    r"|feito|(?:выполнен|заверш[её]н|готов)\w{0,3}",
}
_TICKS = "✅✔✓☑"
_OPEN = "🔄⏳🚧⬜☐🔲⏸❌🟡"
EMOJI = "\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\ufe0f\u200d\u20e3\U0001f000-\U0001faff"
MARKS = _TICKS + _OPEN
_STATE = "|".join(f"(?P<{state}>{words})" for state, words in _STATES.items())
# A state word counts when it stands apart, so "Complete the form" and "Show finished orders" say nothing.
_SAID = _any(
    rf"(?:^|[(（\[:：{EMOJI}]|\s[-–—→|]|\s(?=(?-i:[A-Z\d% ]{{4,24}})\W*$))\s?(?:(?:all|fully|recently|100%) )?"
    rf"(?:{_STATE})(?: (?:tasks?|items|work|steps|features|successfully|✓)|任务)?\s?"
    rf"(?:(?P<alone>$|[)）\]:：!]|\.$|(?=[(（{EMOJI}])|[-–—] )|(?=[/&]|\d{{4}}|,? ?(?:on|by|but|in|and) ))"
)
_ONLY_STATES = _any(rf"(?:\W|{'|'.join(_STATES.values())}){{1,12}}")
_COUNT = re.compile(r"[(（:]? ?\d+(?: ?(?:/|of) ?\d+)?[)）]?")
_NUMBER = _any(
    r"(?:(?P<phase>phase|stage|milestone|sprint|week|epic|fase|etapa|этап|фаза|第?.?阶段)"
    r"|(?P<task>(?:sub-?)?task|step|taref?a|paso|задача|шаг|任务|步骤|(?-i:T)(?=\d)))"
    r" ?#?(?P<number>(?:[a-z][-.]?)?\d[0-9a-z.]{0,9}(?:-\d[\d.]{0,9})?|(?-i:[A-Z]\b)|(?<=阶段).?(?=[:：]))"
    r"\s?[-–—:：)]?\s*"
    r"|(?P<bare>\d{1,3}(?:\.\d{1,3})+[.:]? |\d{1,3}[a-z]?[.)] |[\d一二三四五六七八九十]{1,3}、)"
)
_EMPHASIS = re.compile(
    r"`[^`]{1,300}`|(\*\*\*?|~~)(?=[^\s/*~])(.{1,300}?)\1|(?<![^\s(])(\*|__?)(?=[^\s*_./])(.{1,300}?)\3(?![^\s:,)])"
)
LONGEST = 600
"""How much of a line is searched for a title or a state."""


class Title(NamedTuple):
    text: str
    state: State | None
    label: str
    """Such as "Task 2.1"."""
    number: str
    is_phase: bool
    is_task: bool

    @property
    def is_state(self) -> bool:
        """It names a state and nothing else, as "Done" does."""
        return bool(self.state) and not (self.text or self.is_phase or self.is_task)


def is_placeholder(text: str) -> bool:
    """Whether it only holds a place, as "None yet" does."""
    return bool(PLACEHOLDER.fullmatch(text[:LONGEST]))


def plain(markdown: str) -> str:
    """Return the line less its emphasis."""

    def inner(found: re.Match[str]) -> str:
        emphasised = found[2] or found[4]
        return _EMPHASIS.sub(inner, emphasised) if emphasised else found[0]

    return unescape(_EMPHASIS.sub(inner, markdown[: LONGEST * 4]) + markdown[LONGEST * 4 :])


def bare(markdown: str) -> str:
    """The words of a heading or a label."""
    return " ".join(re.sub(f"[{EMOJI}]", " ", plain(markdown[:LONGEST])).split())


def read_title(markdown: str, box: str | None = None) -> Title:
    line = " ".join(plain(markdown[:LONGEST]).split())
    number, text, states = _take_number_and_states(line)
    states += [state for state, marks in ((State.TODO, _OPEN), (State.DONE, _TICKS)) if set(marks) & set(line)]
    state = _state(states, box, struck=markdown.lstrip("*_ ").startswith("~~"))
    text = text.strip(" :：-–—").replace(" - (", " (")
    if not number:
        return Title(text, state, label="", number="", is_phase=False, is_task=False)
    return Title(
        text,
        state,
        label=number[0].strip(" :：-–—.)"),
        number=(number["number"] or number["bare"] or "").strip(" .:)、"),
        is_phase=bool(number["phase"]),
        is_task=bool(number["task"]),
    )


def _take_number_and_states(line: str) -> tuple[re.Match[str] | None, str, list[State]]:
    """Return the line's number, which may stand before or after a state, its remaining words, and its states."""
    unmarked = line.lstrip(f"{MARKS}\ufe0f ")
    if number := _NUMBER.match(unmarked):
        text, states = _take_states(unmarked[number.end() :])
    else:
        text, states = _take_states(line)
        if number := _NUMBER.match(text):
            text = text[number.end() :]
    if number and number[0].rstrip()[-1].isdigit() and not number["bare"] and text[:1].islower():
        text = number[0] + text  # "Phase 2 is deployed"
    return number, text, states


def _take_states(text: str) -> tuple[str, list[State]]:
    """Return the text less its emoji and the state words that stand alone, and each state named, strongest first."""
    masked = re.sub("`[^`]*`", lambda code: "`" * len(code[0]), text)
    said = [found for found in _SAID.finditer(masked) if not _is_subject(found)]
    states = [state for state in _STATES if any(found[state] for found in said)]
    if not _ONLY_STATES.fullmatch(text):
        for found in reversed(said):
            text = _without_state(text, found)
    if _ONLY_STATES.fullmatch(text):
        return "", states
    text = " ".join(re.sub(f"[{EMOJI}]", " ", text).split())
    if states and _COUNT.fullmatch(text):
        return "", states
    return text, states


def _without_state(text: str, said: re.Match[str]) -> str:
    """Cut a state word out, if it stands alone and leaves no bracket unmatched."""
    is_whole = said[0].startswith(("(", "（", "[")) == said[0].endswith((")", "）", "]"))
    if said["alone"] is None or not is_whole:
        return text
    joint = ": " if said.start() and said[0].endswith(("- ", ":")) else " "
    return text[: said.start()].rstrip() + joint + text[said.end() :]


def _is_subject(said: re.Match[str]) -> bool:
    """Whether a word for dropped is what the task is about, as in "Orders: cancelled and refunded"."""
    if not (said[State.DROPPED] or "").islower() or not said.start() or said[0][0] in "(（[":
        return False
    return said["alone"] is None or (said[0][0] in ":：" and not FIELD.match(said.string))


def _state(said: list[State], box: str | None, *, struck: bool) -> State | None:
    """A cancellation beats the box, and the box beats every other word."""
    ticked = bool(box) and str(box)[0] in f"xXхХ√{_TICKS}"
    if State.DROPPED in said or (struck and not ticked and State.DONE not in said):
        return State.DROPPED
    if box is None:
        return next(iter(said), None)
    if ticked:
        return State.DONE
    return State.BLOCKED if State.BLOCKED in said else State.TODO
