//! Dates in headers, as seconds since 1970.

use std::time::{Duration, UNIX_EPOCH};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Reads a date as leniently as browsers read a cookie's (RFC 6265, section 5.1.1), which covers
/// HTTP's three forms. `httpdate` refuses much that servers send, such as `01-Jan-2030`.
pub fn parse(text: &str) -> Option<i64> {
    let (mut time, mut day, mut month, mut year) = (None, None, None, None);
    for token in text.split(|c: char| !c.is_ascii_alphanumeric() && c != ':') {
        let numbers: Option<Vec<_>> =
            token.split(':').map(|it| it.parse::<u16>().ok().map(i64::from)).collect();
        match numbers.as_deref() {
            Some(&[hour, minute, second]) => time = time.or(Some(hour * 3600 + minute * 60 + second)),
            Some(&[number]) if day.is_none() && token.len() <= 2 => day = Some(number),
            Some(&[number]) => year = year.or(Some(number)),
            _ => month = month.or(MONTHS.iter().position(|it| token.to_ascii_lowercase().starts_with(it))),
        }
    }
    let year = match year? {
        year @ 0..70 => year + 2000,
        year @ 70..100 => year + 1900,
        year => year,
    };
    // Counting from March puts the leap day at the end of the year.
    let (year, month) = (year - i64::from(month? < 2), (month? as i64 + 10) % 12);
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day? - 719_469;
    Some(days * 86_400 + time?)
}

pub fn format(seconds: i64) -> String {
    const END_OF_YEAR_9999: i64 = 253_402_300_799;
    httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(seconds.clamp(0, END_OF_YEAR_9999) as u64))
}
