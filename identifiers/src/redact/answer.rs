//! A secret that only the question before it gives away.

use std::ops::Range;
use std::sync::LazyLock;

use super::assignment::is_location;
use super::clues::Clues;
use super::phrases::is_chosen;
use super::value::{is_placeholder, looks_generated};
use crate::sentences;

/// A reply asks at its end, and an answer gives at its start.
const JUDGED_BYTES: usize = 1_500;

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Password,
    Pin,
    Token,
}

/// In these lists, `_` stands for a space. An entry that is not ASCII may be part of a longer word.
const NOUNS: [(Wanted, &str); 3] = [
    (
        Wanted::Password,
        "password passphrase passcode credentials contraseña clave senha palavra-passe mot_de_passe passwort \
         kennwort wachtwoord hasło hasła парол şifre parola parolayı lösenord heslo sandi مرور كلمة_السر पासवर्ड 密码 密碼 \
         口令 パスワード 비밀번호 암호 mật_khẩu",
    ),
    (Wanted::Pin, "pin otp 2fa_code verification_code one-time_code пин пін पिन 验证码 暗証番号 인증번호"),
    (
        Wanted::Token,
        "token secret key clé chave chiave schlüssel sleutel klucz anahtarı kunci jeton токен ключ مفتاح टोकन \
         令牌 密钥 トークン キー 토큰 키 khóa",
    ),
];
/// The first word of each noun.
static NOUN_STARTS: LazyLock<Clues> = LazyLock::new(|| {
    Clues::new(NOUNS.iter().flat_map(|(_, nouns)| nouns.split(' ')).filter_map(|noun| noun.split('_').next()))
});
/// English puts the head of a phrase last: "the password policy" asks for no password.
const HEADS: &str = "password passphrase passcode credentials pin token secret key";
const AFTER_HEAD: &str = "for of to on in is was you that so and or here please should do does i we again now code \
    value from with de del della di da du des para per pour von vom voor van dla untuk anda nedir";
/// These ask about a secret, not for it.
const ABOUT: &str = "where why many long name named called file variable algorithm primary foreign sort cache \
    public dónde onde où wo dove waar gdzie где 哪里 どこ 어디";
const ASKS_FOR: &str = "what what's enter provide paste send give tell share type need cuál dime necesito qual \
    quel quelle lautet brauche wat jakie podaj какой введите який nedir apa ما क्या 什么 多少 请输入 请提供 何 教えて 入力 \
    무엇 뭐 알려 gì";
/// What stands right before the value in a sentence that gives it.
const LINKS: &str =
    "is it's its that's be use try es usa é è est c'est ist lautet to jest это це adalah là هي 是 は 는";
/// What may follow a value that opens its sentence.
const TAILS: &str = "i_think should_work thanks please です だよ 입니다 예요 이에요 है";
/// Single words that reply without giving anything.
const REPLIES: &str = "cancel continue proceed thanks please unknown nothing forgot forgotten dunno unsure later \
    sorry blank empty default whatever nevermind ignore correct wrong ready again never maybe already above \
    success error invalid timeout gracias ninguna ninguno nenhuma obrigado aucun merci keine keins danke weiter \
    vergessen unbekannt nessuna grazie bilmiyorum tidak";

/// The values in `answer` that `question` asked for. A plain word counts only if `is_new` holds for it.
pub(super) fn secrets<'a>(
    question: &str,
    answer: &'a str,
    mut is_new: impl FnMut(&str) -> bool,
) -> Vec<&'a str> {
    let question = &question[question.ceil_char_boundary(question.len().saturating_sub(JUDGED_BYTES))..];
    let mut found = Vec::new();
    if question.is_empty() || !may_name_one(question) {
        return found;
    }
    for asked in clauses(question).filter(|clause| may_name_one(clause)) {
        let lower = asked.to_lowercase().replace('’', "'");
        let Some(wanted) = wanted(&lower) else { continue };
        // A tool may repeat each of its questions: `"QUESTION"="ANSWER", "NEXT"=...`.
        let own = answer.split_once(&format!("{asked}\"=\"")).and_then(|(_, rest)| rest.split('"').next());
        let own = own.unwrap_or(&answer[..answer.floor_char_boundary(JUDGED_BYTES)]).trim();
        if wanted == Wanted::Password && holds(&lower, ASKS_FOR) {
            found.extend(plain_word(own).filter(|word| is_new(word)));
        }
        found.extend(clauses(own).flat_map(given).filter(|value| fits(wanted, value)));
    }
    found
}

/// Sentences, which also end at a quotation mark so that JSON reads as prose does.
fn clauses(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split('"').flat_map(|part| part.split("\\n")).flat_map(|part| part.split("</"));
    parts.flat_map(|part| sentences(part).map(|range| &part[range]))
}

/// Rules out most texts at a fraction of the cost of [`wanted`].
fn may_name_one(text: &str) -> bool {
    let text = text.to_lowercase() + " ";
    std::iter::successors(NOUN_STARTS.find(&text, 0), |last| NOUN_STARTS.find(&text, last.end))
        .any(|noun| is_whole(&text, noun))
}

fn is_whole(text: &str, entry: Range<usize>) -> bool {
    let is_letter = |letter: char| letter.is_ascii_alphanumeric();
    !text[entry.clone()].is_ascii()
        || !text[..entry.start].ends_with(is_letter) && !text[entry.end..].starts_with(is_letter)
}

fn wanted(sentence: &str) -> Option<Wanted> {
    let is_head = |(noun, end): (&str, usize)| {
        let next = sentence[end..].strip_prefix([' ', '-', '_']).and_then(|rest| words(rest).next());
        !is_in(HEADS, noun) || next.is_none_or(|next| !next.is_ascii() || is_in(AFTER_HEAD, next))
    };
    let (wanted, _) = NOUNS.iter().find(|(_, nouns)| places(sentence, nouns).any(is_head))?;
    let asks =
        sentence.trim_end_matches('*').ends_with(['?', '？', '؟', ':', '：']) || holds(sentence, ASKS_FOR);
    (asks && !holds(sentence, ABOUT)).then_some(*wanted)
}

/// The words that a sentence hands over: alone, or after a link such as "it's".
fn given(sentence: &str) -> impl Iterator<Item = &str> {
    let sentence = sentence.strip_prefix("<answer>").unwrap_or(sentence);
    let is_apart = |letter: char| letter.is_whitespace() || letter >= '\u{590}';
    let runs = sentence.split_inclusive(is_apart).scan(0, |end, run| {
        *end += run.len();
        Some((*end - run.len(), run))
    });
    runs.filter_map(move |(start, run)| {
        let run = run.trim_end_matches(is_apart);
        let before = sentence[..start].trim_end().to_lowercase().replace('’', "'");
        let after = sentence[start + run.len()..].trim_matches([' ', '.', '。', '!']).to_lowercase();
        let ends = |list| places(&before, list).any(|(_, end)| end == before.len());
        let is_linked = ends(LINKS) || NOUNS.iter().any(|(_, nouns)| ends(nouns));
        let opens = before.is_empty() || before.ends_with([',', '，', '、', ':', '：', '-', '—', '/']);
        let closes = after.is_empty() || run.ends_with(',') || after.starts_with(['，', '(', '-', '—']);
        let has_tail = places(&after, TAILS).any(|(tail, end)| tail.len() == end);
        let clause = before.rsplit([',', ';']).next().unwrap_or_default();
        let is_user = words(clause).rev().take(2).any(|word| is_in("user username login host", word));
        let value = run.trim_end_matches(['.', ',', ';']).trim_matches(['`', '\'', '«', '»']);
        (!is_user && (is_linked || opens && (closes || has_tail))).then_some(value)
    })
}

fn fits(wanted: Wanted, value: &str) -> bool {
    let is_number = |least| value.len() >= least && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_name = value.contains(['_', '-', '.']) && !value.split(['_', '-', '.']).any(looks_generated);
    let fits = match wanted {
        Wanted::Password => is_number(4) || is_chosen(value),
        Wanted::Pin => is_number(4),
        Wanted::Token => looks_generated(value) && !is_name,
    };
    fits && !is_placeholder(value) && !is_location(value) && !value.eq_ignore_ascii_case("1password")
}

/// An answer of one word, which says neither how things stand ("expired") nor what to do ("continue").
fn plain_word(answer: &str) -> Option<&str> {
    let word = ["it's ", "It's ", "it is ", "It is "].iter().find_map(|lead| answer.strip_prefix(lead));
    let word = word.unwrap_or(answer).trim_end_matches('.').trim_matches(['`', '\'', '"']);
    let lower = word.to_ascii_lowercase();
    let is_reply = is_in(REPLIES, &lower) || ["ed", "ing", "ly"].iter().any(|end| lower.ends_with(end));
    let is_word = word.len() >= 6 && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
    (is_word && !is_reply && !is_placeholder(word)).then_some(word)
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

fn holds(text: &str, list: &'static str) -> bool {
    places(text, list).next().is_some()
}

/// Each entry of `list` in `text`, and where it ends.
fn places(text: &str, list: &'static str) -> impl Iterator<Item = (&'static str, usize)> {
    let spaced = text.replace(' ', "_");
    let places = list
        .split(' ')
        .filter(|entry| spaced.contains(entry))
        .flat_map(|entry| spaced.match_indices(entry).map(move |(start, _)| (entry, start)));
    let whole = places.filter(|&(entry, start)| is_whole(text, start..start + entry.len()));
    whole.map(|(entry, start)| (entry, start + entry.len())).collect::<Vec<_>>().into_iter()
}
