//! Finds the sentences that read as rules. This only ranks text when room is short: with room, all stays.

use std::collections::HashMap;
use std::ops::Range;

use once_cell::sync::Lazy;
use regex::Regex;

use crate::pattern::pattern;

/// How far a sentence may reach on each side of its cue.
const REACH_BYTES: usize = 300;
/// A cue this close to the start of its sentence gives an order.
const OPENING_BYTES: usize = 16;
/// More sentences of one shape than this are a list, which must not crowd out a single rule.
const FEW_ALIKE: usize = 4;
/// More than this are lines of a log.
const MAX_ALIKE: usize = 40;
/// What a sentence gains in weight by being prose, rather than code or a log.
const PROSE: u8 = 4;

// Each list has the words that need ASCII word boundaries, and then the others. Words that lift a rule
// rank with the firmest, so that a rule never outlives its lifting.
const STANDING: [&str; 2] = [
    "never|always|ever|from now on|going forward|at all times|under no circumstances|forbidden|prohibited|\
     off.limits|rules?|constraints?|important|remember|you may|you can now|now allowed|no longer|any ?more|lifted|\
     (?:is|are|'s) (?:fine|ok|okay|allowed) (?:now|to|again)|scratch that|never ?mind|disregard|changed my mind|\
     (?:forget|ignore) (?:that|what|my|the)|\
     nunca|siempre|sempre|jamais|toujours|interdit|prohibido|proibido|regla|regra|a partir de a[hg]ora|\
     nie|niemals|immer|verboten|ab jetzt|regel|wichtig|mai|vietato|nooit|altijd|nigdy|zawsze|nikdy|aldrig|alltid|\
     asla|her zaman|yasak|selalu|dilarang",
    "jamás|désormais|không bao giờ|luôn luôn|никогда|всегда|запрещ|правил|отныне|ніколи|завжди|заборон|ποτέ|πάντα|\
     永远|永遠|始终|总是|绝不|绝对|絕對|禁止|严禁|切勿|一律|今后|以后|从现在|规则|記住|记住|\
     絶対|決して|常に|必ず|今後|ルール|절대|항상|반드시|금지|앞으로|أبد|دائم|ممنوع|هرگز|همیشه|לעולם|תמיד|אסור|कभी|हमेशा|ห้าม|เสมอ",
];
const BINDING: [&str; 2] = [
    "do not|don'?t|don’t|must|mustn't|shall|may not|not allowed|make sure|be sure|stop|leave|hands off|\
     ask (?:me )?(?:before|first)|check with me|\
     debes?|deve|doit|dois|ne [a-z]+ pas|no (?:uses|toques|hagas|cambies|modifiques|borres)|\
     nicht|keine?n?|muss|musst|darfst|non|niet|geen|moet|jangan|harus|inte|ikke",
    "não |đừng|không được|нельзя|не (?:трог|меня|дела|использ|удал|надо|нужно)|должн|обязательно|\
     不要|不得|不能|不准|不许|不可|别|必须|必須|务必|ないで|てはいけ|てはなら|ないこと|禁じ|ダメ|\
     지 ?마|지 말|면 안|해야|يجب|لا ت|نباید|אל ת|मत |อย่า|ต้อง",
];
const PREFERRED: [&str; 2] = [
    "only|should|shouldn't|avoid|prefer|instead|keep|without|use|no|solo|apenas|evita|evite|seulement|uniquement|\
     nur|bitte|alleen|tylko|sadece|hanya",
    "только|лише|只|请用|使用|避免|のみ|だけ|使って|ください|فقط|केवल",
];

static CUES: Lazy<[Regex; 3]> = Lazy::new(|| {
    [PREFERRED, BINDING, STANDING]
        .map(|[words, others]| pattern(&format!(r"(?i)(?-u:\b)(?:{words})(?-u:\b)|{others}")))
});

/// A sentence that reads as a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Rule {
    pub(super) range: Range<usize>,
    /// From 1, for a faint cue in a log or in code, upwards.
    pub(super) weight: u8,
}

/// The least weight of a sentence that binds the agent, rather than just leans one way.
pub(super) const FIRM: u8 = 7;

/// The least weight of a sentence in prose that leans one way, such as "Use tabs."
pub(super) const LEANING: u8 = 1 + PROSE;

pub(crate) fn has_firm_rule(text: &str) -> bool {
    find(text).first().is_some_and(|rule| rule.weight >= FIRM)
}

/// The rules of a text, firmest first, and in the text's order among equals.
pub(super) fn find(text: &str) -> Vec<Rule> {
    let mut alike: HashMap<(u8, String), Vec<Rule>> = HashMap::new();
    for (firmness, cues) in (0..).zip(CUES.iter()) {
        let mut from = 0;
        while let Some(cue) = cues.find_at(text, from) {
            let range = sentence(text, cue.range());
            let opens = cue.start() - range.start <= OPENING_BYTES;
            let weight =
                1 + 2 * firmness + u8::from(opens) + PROSE * u8::from(is_prose(&text[range.clone()]));
            from = range.end;
            let group = alike.entry((firmness, shape(&text[range.clone()]))).or_default();
            if group.len() <= MAX_ALIKE {
                group.push(Rule { range, weight });
            }
        }
    }
    for group in alike.values_mut().filter(|group| group.len() > FEW_ALIKE) {
        let is_log = group.len() > MAX_ALIKE;
        group.truncate(if is_log { 1 } else { MAX_ALIKE });
        group.iter_mut().for_each(|rule| rule.weight = rule.weight.min(if is_log { 1 } else { FIRM }));
    }
    let mut rules: Vec<Rule> = alike.into_values().flatten().collect();
    rules.sort_by_key(|rule| (rule.range.start, u8::MAX - rule.weight, rule.range.end));
    rules.dedup_by_key(|rule| rule.range.start);
    rules.sort_by_key(|rule| u8::MAX - rule.weight);
    rules
}

/// The first letters of a text. Texts that differ only in their numbers have the same shape.
pub(super) fn shape(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphabetic()).take(200).collect()
}

/// The sentence around a cue, without the space around it.
pub(crate) fn sentence(text: &str, cue: Range<usize>) -> Range<usize> {
    let ends_at = |at: usize, mark: char| {
        let after = at + mark.len_utf8();
        let is_end = matches!(mark, '\n' | '。' | '！' | '？' | '।')
            || matches!(mark, '.' | '!' | '?') && text[after..].starts_with(char::is_whitespace);
        is_end.then_some(after)
    };
    let floor = text.floor_char_boundary(cue.start.saturating_sub(REACH_BYTES));
    let ceiling = text.floor_char_boundary(cue.end.saturating_add(REACH_BYTES));
    let start = text[floor..cue.start].char_indices().rev().find_map(|(at, mark)| ends_at(floor + at, mark));
    let end = text[cue.end..ceiling].char_indices().find_map(|(at, mark)| ends_at(cue.end + at, mark));
    let (start, end) = (start.unwrap_or(floor), end.unwrap_or(ceiling));
    cue.start - text[start..cue.start].trim_start().len()..cue.end + text[cue.end..end].trim_end().len()
}

/// Not a line of code or of a log.
fn is_prose(sentence: &str) -> bool {
    let is_stamped = sentence.bytes().take(12).filter(u8::is_ascii_digit).count() >= 4;
    let is_report =
        ["error", "Error", "ERROR", "warning", "WARN", "INFO", "DEBUG", "at ", "//", "/*", "+", "\""]
            .iter()
            .any(|lead| sentence.trim_start_matches('[').starts_with(lead));
    !is_stamped && !is_report && !sentence.ends_with([';', '{', '}', '('])
}
