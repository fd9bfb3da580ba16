//! Timestamps, zones and durations.

use super::{assert_errors, assert_values};

#[test]
fn times_are_read_as_people_write_them() {
    for text in [
        "2023-01-01T10:00:00Z",
        "2023-01-01t10:00:00z",
        "2023-01-01 10:00",
        "20230101T100000Z",
        "2023-01-01T12:00:00+02",
        "2023-01-01 12:00:00 +0200",
        "2023-01-01 04:30:00.000-05:30",
        "2023-01-01 10:00:00,0000000001 UTC",
        "2023-01-01 11:00:00 GMT+01:00",
        "2023-01-01T11:00[Europe/Paris]",
    ] {
        assert_values(&[(&format!("parseTime('{text}')"), r#""2023-01-01T10:00:00Z""#)]);
    }
}

#[test]
fn formats_zones_and_units() {
    assert_values(&[
        ("parseTime('2023-01-01')", r#""2023-01-01T00:00:00Z""#),
        ("parseTime('31.07.2023', '%d.%m.%Y', 'Europe/Berlin')", r#""2023-07-30T22:00:00Z""#),
        ("parseTime('1700000000', '%s')", r#""2023-11-14T22:13:20Z""#),
        ("formatTime(timestamp(0), '%F %H:%M %Z', 'Asia/Tokyo')", r#""1970-01-01 09:00 JST""#),
        ("formatTime(timestamp('9999-12-31T23:59:59Z'), '%F %z')", r#""9999-12-31 +0000""#),
        ("timestamp('2020-01-01T23:30:00-05:00').getHours('-05:00')", "23"),
        ("timestamp('2030-01-01T00:00:00.120+00:00') + duration('1h')", r#""2030-01-01T01:00:00.12Z""#),
        ("fromUnix(1700000000.123, 's')", r#""2023-11-14T22:13:20.123Z""#),
        ("fromUnix(half, 'ms')", r#""1970-01-01T00:00:00.0015Z""#),
        ("fromUnix('1700000000999999999', 'ns')", r#""2023-11-14T22:13:20.999999999Z""#),
        ("[toUnix(fromUnix(-1, 'ms'), 's'), toUnix(fromUnix(-1, 'ms'), 'us')]", "[-1,-1000]"),
        (
            "[duration('1h30m'), duration('-.5ms'), duration('0'), -duration('1ns')]",
            r#"["5400s","-0.0005s","0s","-0.000000001s"]"#,
        ),
    ]);
}

#[test]
fn a_time_is_never_guessed() {
    assert_errors(&[
        ("parseTime('01/02/2023')", r#"or a format as well; it got the string "01/02/2023""#),
        ("parseTime('2023-02-30')", "takes ISO 8601"),
        ("parseTime('2023-01-01 10:00 EST')", "takes ISO 8601"),
        ("parseTime('Mar 3', '%b %d')", "year"),
        ("parseTime('2023-01-01 x', '%F')", "must match its format"),
        ("timestamp('2023-01-01 10:00')", "`parseTime` takes more"),
        ("timestamp(0).getHours(s)", "a zone is a name such as"),
        ("fromUnix(1700000000123, 's')", "years 1 to 9999; it got the number 1700000000123"),
        ("fromUnix(1, 'h')", "a unit is"),
        ("duration('1h30')", "a duration is written"),
        ("duration('2d')", "a duration is written"),
    ]);
}
