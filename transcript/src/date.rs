//! Times as readers see them.

const DAY_SECONDS: i64 = 86_400;
/// The calendar repeats after 400 years.
const CYCLE_DAYS: i64 = 146_097;

/// The day of a [message's time](crate::Message::time) in UTC, such as `2026-03-02`.
pub fn utc_date(unix_seconds: i64) -> String {
    let days = unix_seconds.div_euclid(DAY_SECONDS);
    let (mut year, mut day) = (1970 + days.div_euclid(CYCLE_DAYS) * 400, days.rem_euclid(CYCLE_DAYS));
    let leap_day = |year: i64| i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    while day >= 365 + leap_day(year) {
        (day, year) = (day - 365 - leap_day(year), year + 1);
    }
    let mut month = 1;
    for length in [31, 28 + leap_day(year), 31, 30, 31, 30, 31, 31, 30, 31, 30] {
        if day < length {
            break;
        }
        (day, month) = (day - length, month + 1);
    }
    format!("{year:04}-{month:02}-{:02}", day + 1)
}
