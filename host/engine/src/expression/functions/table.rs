//! Every function and macro: how it is called, what computes it, and its line in the reference.

use std::ops::RangeInclusive;

use super::duration::{HOUR, MILLISECOND, MINUTE, SECOND};
use super::function::{Body, Compute, Function, LoopKind, Prepare, Style};
use super::{convert, duration, format, math, pattern, text, time, zone};
use crate::expression::number::Rounding;

const FIELDS: &str = "Fields";
const LISTS: &str = "Lists and maps";
const TEXT: &str = "Text";
const TYPES: &str = "Types";
const MATHS: &str = "Mathematics";
const TIME: &str = "Time";

#[rustfmt::skip]
pub static FUNCTIONS: &[Function] = &[
    row(FIELDS, "has", Style::Global, 1..=1, Body::Has,
        "has(a.b)", "Whether the field is there, even as null"),
    row(FIELDS, "coalesce", Style::Global, 1..=usize::MAX, Body::Coalesce,
        "coalesce(a, b, ...)", "The first that is not null"),
    either(LISTS, "size", 1..=1, text::size,
        "size(text, bytes, list or map)", "How many characters, bytes, items or keys. Also as `x.size()`"),
    row(LISTS, "all", Style::Method, 3..=3, Body::Loop(LoopKind::All),
        "list.all(x, test)", "Whether the test is true of every item. Each of these goes through the keys of a map too"),
    row(LISTS, "exists", Style::Method, 3..=3, Body::Loop(LoopKind::Exists),
        "list.exists(x, test)", "Whether it is true of any"),
    row(LISTS, "exists_one", Style::Method, 3..=3, Body::Loop(LoopKind::ExistsOne),
        "list.exists_one(x, test)", "Whether it is true of exactly one"),
    row(LISTS, "existsOne", Style::Method, 3..=3, Body::Loop(LoopKind::ExistsOne),
        "list.existsOne(x, test)", "The same"),
    row(LISTS, "filter", Style::Method, 3..=3, Body::Loop(LoopKind::Filter),
        "list.filter(x, test)", "The items of which it is true"),
    row(LISTS, "map", Style::Method, 3..=4, Body::Loop(LoopKind::Map),
        "list.map(x, [test,] result)", "The result for each item, or for each that passes the test"),
    method(LISTS, "join", 1..=2, text::join,
        "texts.join([separator])", "A list of strings as one"),
    method(TEXT, "startsWith", 2..=2, text::starts_with,
        "text.startsWith(text)", "Whether it starts so"),
    method(TEXT, "endsWith", 2..=2, text::ends_with,
        "text.endsWith(text)", "Whether it ends so"),
    method(TEXT, "contains", 2..=2, text::contains,
        "text.contains(text)", "Whether it holds that").preparing(1, text::prepare_substring),
    either(TEXT, "matches", 2..=2, pattern::matches,
        "text.matches(pattern)", "Whether an RE2 pattern matches anywhere in it. Also as `matches(text, pattern)`").preparing(1, pattern::prepare),
    method(TEXT, "indexOf", 2..=3, text::index_of,
        "text.indexOf(text[, from])", "The first position of that, in characters from 0, or -1"),
    method(TEXT, "lastIndexOf", 2..=3, text::last_index_of,
        "text.lastIndexOf(text[, up_to])", "The last position of that, or -1"),
    method(TEXT, "charAt", 2..=2, text::char_at,
        "text.charAt(position)", "One character, or `\"\"` at the end"),
    method(TEXT, "substring", 2..=3, text::substring,
        "text.substring(start[, end])", "The characters from `start` up to `end`"),
    method(TEXT, "split", 2..=3, text::split,
        "text.split(separator[, most])", "The list of its pieces"),
    method(TEXT, "replace", 3..=4, text::replace,
        "text.replace(old, new[, most])", "With each `old` replaced; both are plain text"),
    method(TEXT, "trim", 1..=1, text::trim,
        "text.trim()", "Without whitespace at its ends"),
    method(TEXT, "lowerAscii", 1..=1, text::lower_ascii,
        "text.lowerAscii()", "With A to Z in lower case"),
    method(TEXT, "upperAscii", 1..=1, text::upper_ascii,
        "text.upperAscii()", "With a to z in upper case"),
    method(TEXT, "reverse", 1..=1, text::reverse,
        "text.reverse()", "Its characters, last first"),
    method(TEXT, "format", 2..=2, format::format,
        "text.format(list)", "With the items in place of `%s`, `%d`, `%.2f`, `%e`, `%x`, `%X`, `%o` and `%b`"),
    global(TEXT, "strings.quote", 1..=1, text::quote,
        "strings.quote(text)", "In double quotes, with escapes"),
    global(TYPES, "int", 1..=1, convert::int,
        "int(number, text or timestamp)", "A whole number, rounded toward zero; of a timestamp, its Unix seconds").rounding(Rounding::TowardZero),
    global(TYPES, "uint", 1..=1, convert::uint,
        "uint(number or text)", "The same, unsigned").rounding(Rounding::TowardZero),
    global(TYPES, "double", 1..=1, convert::double,
        "double(number or text)", "The nearest double. Arithmetic on one approximates where whole numbers would overflow"),
    global(TYPES, "string", 1..=1, convert::string,
        "string(any but a list or map)", "Its text"),
    global(TYPES, "bool", 1..=1, convert::boolean,
        "bool(text)", "From `true`, `True`, `TRUE`, `t` or `1`, and likewise false"),
    global(TYPES, "bytes", 1..=1, convert::bytes,
        "bytes(text)", "Its UTF-8"),
    global(TYPES, "type", 1..=1, convert::type_of,
        "type(value)", "`int`, `double`, `string`, `bool`, `list`, `map` or `null_type`, for a field").taking_null(),
    global(TYPES, "dyn", 1..=1, |call| Ok(call.args[0]),
        "dyn(value)", "The value itself").taking_null(),
    global(MATHS, "math.greatest", 1..=usize::MAX, math::greatest,
        "math.greatest(numbers or a list of them)", "The greatest, as it was spelt"),
    global(MATHS, "math.least", 1..=usize::MAX, math::least,
        "math.least(numbers or a list of them)", "The least, as it was spelt"),
    global(MATHS, "math.round", 1..=1, |call| math::rounded(call, f64::round),
        "math.round(number)", "The nearest whole number, and away from zero at a half"),
    global(MATHS, "math.floor", 1..=1, |call| math::rounded(call, f64::floor),
        "math.floor(number)", "Rounded down").rounding(Rounding::Down),
    global(MATHS, "math.ceil", 1..=1, |call| math::rounded(call, f64::ceil),
        "math.ceil(number)", "Rounded up").rounding(Rounding::Up),
    global(MATHS, "math.trunc", 1..=1, |call| math::rounded(call, f64::trunc),
        "math.trunc(number)", "Rounded toward zero").rounding(Rounding::TowardZero),
    global(MATHS, "math.abs", 1..=1, math::abs,
        "math.abs(number)", "Without its sign"),
    global(MATHS, "math.sign", 1..=1, math::sign,
        "math.sign(number)", "-1, 0 or 1"),
    global(MATHS, "math.sqrt", 1..=1, math::sqrt,
        "math.sqrt(number)", "The square root"),
    global(MATHS, "math.isNaN", 1..=1, |call| math::test(call, f64::is_nan),
        "math.isNaN(number)", "Whether it is not a number"),
    global(MATHS, "math.isInf", 1..=1, |call| math::test(call, f64::is_infinite),
        "math.isInf(number)", "Whether it is infinite"),
    global(MATHS, "math.isFinite", 1..=1, |call| math::test(call, f64::is_finite),
        "math.isFinite(number)", "Whether it is neither"),
    global(MATHS, "math.bitAnd", 2..=2, |call| math::bitwise(call, |a, b| a & b),
        "math.bitAnd(whole, whole)", "The bits set in both"),
    global(MATHS, "math.bitOr", 2..=2, |call| math::bitwise(call, |a, b| a | b),
        "math.bitOr(whole, whole)", "The bits set in either"),
    global(MATHS, "math.bitXor", 2..=2, |call| math::bitwise(call, |a, b| a ^ b),
        "math.bitXor(whole, whole)", "The bits set in only one"),
    global(MATHS, "math.bitNot", 1..=1, math::bit_not,
        "math.bitNot(whole)", "Each of its 64 bits inverted"),
    global(MATHS, "math.bitShiftLeft", 2..=2, |call| math::shift(call, u64::unbounded_shl),
        "math.bitShiftLeft(whole, places)", "Its 64 bits shifted left"),
    global(MATHS, "math.bitShiftRight", 2..=2, |call| math::shift(call, u64::unbounded_shr),
        "math.bitShiftRight(whole, places)", "Its 64 bits shifted right, with zeros"),
    global(TIME, "timestamp", 1..=1, time::strict,
        "timestamp(text or seconds)", "From RFC 3339, or from Unix seconds"),
    global(TIME, "parseTime", 1..=3, time::parse,
        "parseTime(text[, format[, zone]])", "From an ISO 8601 date, with or without a time behind a space or `T` and an offset such as `+0100`, `+01` or `UTC`, or by a strftime format. With no offset it is in the zone, or UTC").preparing(2, zone::prepare),
    global(TIME, "formatTime", 2..=3, time::format,
        "formatTime(timestamp, format[, zone])", "Its text, by a strftime format").preparing(2, zone::prepare),
    global(TIME, "fromUnix", 2..=2, time::from_unix,
        "fromUnix(number, unit)", "A timestamp. The unit is `\"s\"`, `\"ms\"`, `\"us\"` or `\"ns\"`, and the number may be a string of digits"),
    global(TIME, "toUnix", 2..=2, time::to_unix,
        "toUnix(timestamp, unit)", "A whole number of that unit, rounded down"),
    global(TIME, "duration", 1..=1, duration::parse,
        "duration(text)", "From such as `\"1h30m\"`, with the units `h`, `m`, `s`, `ms`, `us` and `ns`"),
    method(TIME, "getFullYear", 1..=2, |call| time::part(call, |time| time.year()),
        "timestamp.getFullYear([zone])", "The year").preparing(1, zone::prepare),
    method(TIME, "getMonth", 1..=2, |call| time::part(call, |time| i16::from(time.month()) - 1),
        "timestamp.getMonth([zone])", "The month, from 0").preparing(1, zone::prepare),
    method(TIME, "getDate", 1..=2, |call| time::part(call, |time| time.day().into()),
        "timestamp.getDate([zone])", "The day of the month, from 1").preparing(1, zone::prepare),
    method(TIME, "getDayOfMonth", 1..=2, |call| time::part(call, |time| i16::from(time.day()) - 1),
        "timestamp.getDayOfMonth([zone])", "The same, from 0").preparing(1, zone::prepare),
    method(TIME, "getDayOfYear", 1..=2, |call| time::part(call, |time| time.day_of_year() - 1),
        "timestamp.getDayOfYear([zone])", "The day of the year, from 0").preparing(1, zone::prepare),
    method(TIME, "getDayOfWeek", 1..=2, |call| time::part(call, |time| time.weekday().to_sunday_zero_offset().into()),
        "timestamp.getDayOfWeek([zone])", "The day of the week; Sunday is 0").preparing(1, zone::prepare),
    method(TIME, "getHours", 1..=2, |call| time::part_or_count(call, HOUR, |time| time.hour().into()),
        "timestamp.getHours([zone])", "The hour; of a duration, its whole hours").preparing(1, zone::prepare),
    method(TIME, "getMinutes", 1..=2, |call| time::part_or_count(call, MINUTE, |time| time.minute().into()),
        "timestamp.getMinutes([zone])", "The minute; of a duration, its whole minutes").preparing(1, zone::prepare),
    method(TIME, "getSeconds", 1..=2, |call| time::part_or_count(call, SECOND, |time| time.second().into()),
        "timestamp.getSeconds([zone])", "The second; of a duration, its whole seconds").preparing(1, zone::prepare),
    method(TIME, "getMilliseconds", 1..=2, |call| time::part_or_count(call, MILLISECOND, |time| time.millisecond()),
        "timestamp.getMilliseconds([zone])", "The millisecond; of a duration, its whole milliseconds").preparing(1, zone::prepare),
];

type Text = &'static str;

const fn row(
    group: Text,
    name: Text,
    style: Style,
    arity: RangeInclusive<usize>,
    body: Body,
    usage: Text,
    summary: Text,
) -> Function {
    Function { group, name, usage, summary, style, arity, takes_null: false, body, rounding: None, prepare: None }
}

const fn global(
    group: Text,
    name: Text,
    arity: RangeInclusive<usize>,
    compute: Compute,
    usage: Text,
    summary: Text,
) -> Function {
    row(group, name, Style::Global, arity, Body::Compute(compute), usage, summary)
}

const fn method(
    group: Text,
    name: Text,
    arity: RangeInclusive<usize>,
    compute: Compute,
    usage: Text,
    summary: Text,
) -> Function {
    row(group, name, Style::Method, arity, Body::Compute(compute), usage, summary)
}

const fn either(
    group: Text,
    name: Text,
    arity: RangeInclusive<usize>,
    compute: Compute,
    usage: Text,
    summary: Text,
) -> Function {
    row(group, name, Style::Either, arity, Body::Compute(compute), usage, summary)
}

impl Function {
    const fn taking_null(self) -> Self {
        Self { takes_null: true, ..self }
    }

    const fn rounding(self, rounding: Rounding) -> Self {
        Self { rounding: Some(rounding), ..self }
    }

    const fn preparing(self, at: usize, prepare: Prepare) -> Self {
        Self { prepare: Some((at, prepare)), ..self }
    }
}

impl Function {
    /// All of them, those of one group together.
    pub fn all() -> &'static [Self] {
        FUNCTIONS
    }

    pub(in crate::expression) fn named(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|function| function.name == name)
    }

    /// Whether `space.name(...)` means a function in a namespace, and not a method of the field `space`.
    pub(in crate::expression) fn is_in_namespace(space: &str, name: &str) -> bool {
        let is_space =
            Self::all().iter().any(|function| function.name.split_once('.').is_some_and(|(known, _)| known == space));
        is_space && Self::named(name).is_none_or(|method| method.style == Style::Global)
    }
}
