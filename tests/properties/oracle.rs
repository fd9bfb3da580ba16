//! Expressions against the `cel` crate's interpreter. They are drawn from the part of CEL that the differences in
//! `docs/expressions.md` do not touch: no field is absent, kinds of number do not mix, and so on.

use std::collections::HashMap;

use cel::Context;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::check;
use crate::support::process;

/// The leaves of a type, and then its other forms, with a space between them. In a form, `$` and a type is an operand,
/// and `_` stands for a space. The types are Bool, Int, Double, Text, List of ints, Words, Moment and Span.
fn forms(kind: char) -> (&'static str, &'static str) {
    match kind {
        'B' => (
            "yes true false has(o.k) has(o.no)",
            "!$B $B&&$B $B||$B $B==$B $B<$B $I<$I $I>=$I $I==$I $I!=$D $D<=$I $D>$D $T<$T $T==$T $T!=$I $L==$L $W!=$W \
             $I_in_$L $T_in_$W $T_in_o $M<$M $S>=$S $T.startsWith($T) $T.endsWith($T) $T.contains($T) \
             $T.matches('^[a-c]+,?|é') $L.all(i,$B) $L.exists(i,$B) $L.existsOne(i,$B) $W.exists(s,$B) o.all(s,$B) \
             {'k':$I,'l':$L}==o bytes($T)<bytes($T) type($I)==type($T) $T>$I",
        ),
        'I' => (
            "i j o.k 0 1 2 -3",
            "$I+$I $I-$I $I*$I int($I/$I) $I%$I -$I size($T) $L.size() size(bytes($T)) int($D) int($T) int($M) \
             $T.indexOf($T) $T.lastIndexOf($T) ($L+[7])[0] {'a':$I,'b':$I}.b math.greatest($I,$I) math.abs($I) \
             math.sign($I) math.bitXor($I,$I) math.bitShiftRight($I,$I) $M.getDayOfYear('UTC') \
             $M.getHours('Europe/London') $M.getDayOfWeek('+05:30') $M.getMonth('Asia/Tokyo') $S.getMinutes() $I+$T",
        ),
        'D' => (
            "d 0.25 -1.75",
            "$D+$D $D-$D $D*$D $D/0.3 -$D double($I%1000) double($T) math.round($D) math.floor($D) math.least($D,$D)",
        ),
        'T' => (
            r"s t '' 'a' ',' '12' 'é\n'",
            "$T+$T string($I) string($B) string($M) string($S) $T.upperAscii() $T.lowerAscii() $T.trim() $T.reverse() \
             $T.charAt($I) $T.substring($I) $T.substring($I,$I) $T.replace($T,$T) $T.replace($T,$T,$I) $W.join() \
             $W.join($T) strings.quote($T) '%d_%s_%x'.format([$I,$W,$T]) '%.2f_%e_%s'.format([$D,$D,o])",
        ),
        'L' => ("l o.l [] [1,2]", "[$I,$I] $L+$L $L.filter(i,$B) $L.map(i,$I) $L.map(j,$B,$I) $W.map(s,$I)"),
        'W' => ("w ['a','b']", "[$T] $W+$W $T.split($T) $T.split($T,$I) $W.filter(t,$B) $L.map(i,$T)"),
        'M' => ("timestamp(at) timestamp(86399)", "$M+$S $M-$S timestamp($I)"),
        _ => ("duration(span) duration('-1.5s')", "$S+$S $S-$S $M-$M"),
    }
}

/// An expression of `kind`, made by using up `choices`. Without any left, it is a leaf.
fn expression(kind: char, depth: u32, choices: &mut impl Iterator<Item = usize>) -> String {
    let ((leaves, branches), choice) = (forms(kind), choices.next().unwrap_or(0));
    let pick = |forms: &str| forms.split(' ').cycle().nth(choice / 10).unwrap().replace('_', " ");
    let form = match choice % 10 {
        _ if depth == 0 => pick(leaves),
        0 | 1 => pick(leaves),
        2 => format!("$B ? ${kind} : ${kind}"),
        _ => pick(branches),
    };
    let mut pieces = form.split('$');
    let start = pieces.next().unwrap();
    let rest = pieces.map(|piece| expression(piece.chars().next().unwrap(), depth - 1, choices) + &piece[1..]);
    format!("({start}{})", rest.collect::<String>())
}

fn record() -> impl Strategy<Value = Value> {
    let int = || prop_oneof![8 => -2..6_i64, 1 => select(&[i64::MAX, i64::MIN, 1 << 40][..])];
    let text = || select(&["", "a", "abc", "a,b,,c", " é😀 ", "A\"\\\t", "k", "-7", "2.5"][..]);
    let at = select(&["2024-02-29T23:59:59.25Z", "1969-12-31T20:00:00Z", "2023-10-29T01:30:00Z"][..]);
    let scalars = (int(), int(), int(), select(&[0.5, -2.75, 1e-3, 1234.56][..]), any::<bool>());
    let texts = (text(), text(), vec(text(), 0..3), at, select(&["1h30m", "90s", "1.000000001s"][..]));
    (scalars, texts, vec(int(), 0..4), vec(int(), 0..4)).prop_map(|((i, j, k, d, yes), (s, t, w, at, span), l, inner)| {
        let o = json!({ "k": k, "l": inner });
        json!({ "i": i, "j": j, "d": d, "yes": yes, "s": s, "t": t, "w": w, "at": at, "span": span, "l": l, "o": o })
    })
}

fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap().into(), cel::Value::Int),
        Value::Array(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Value::Object(members) => {
            members.iter().map(|(key, value)| (key.clone(), to_cel(value))).collect::<HashMap<_, _>>().into()
        }
        other => cel::to_value(other).unwrap(),
    }
}

/// `ours` is JSON text. A double is read from it directly, since serde_json may round it another way.
fn agree(ours: &str, theirs: &cel::Value) -> bool {
    match theirs {
        cel::Value::Float(theirs) => ours.parse() == Ok(*theirs),
        _ => to_cel(&serde_json::from_str(ours).unwrap()) == *theirs,
    }
}

#[test]
fn the_evaluator_agrees_with_the_cel_crate() {
    let mut env = cel::Env::stdlib();
    env.add_library(cel::extensions::Strings::default()).unwrap();
    env.add_library(cel::extensions::Math::default()).unwrap();
    let (env, values) = (std::sync::Arc::new(env), std::cell::Cell::new(0));
    let kinds = select(&['B', 'B', 'I', 'I', 'D', 'T', 'T', 'L', 'W'][..]);
    check(1500, (kinds, vec(0..10_000_usize, 40), vec(record(), 6)), |(kind, choices, records)| {
        let source = expression(kind, 3, &mut choices.into_iter());
        let program = env.compile(&source).unwrap();
        let input: String = records.iter().map(|record| format!("{record}\n")).collect();
        let (output, letters) = process(&json!({ "type": "set", "field": ".", "value": source }).to_string(), &input);
        let mut output = output.lines();
        for (record, line) in records.iter().zip(1..) {
            let mut context = Context::with_env(env.clone());
            record
                .as_object()
                .unwrap()
                .iter()
                .for_each(|(name, value)| context.add_variable_from_value(name, to_cel(value)));
            let letter = letters.iter().find(|letter| letter["line"] == line);
            match (
                letter.map_or_else(|| Ok(output.next().unwrap()), |letter| Err(&letter["reason"])),
                program.execute(&context),
            ) {
                (Ok(ours), Ok(theirs)) if agree(ours, &theirs) => values.set(values.get() + 1),
                (Err(_), Err(_)) => {}
                (ours, theirs) => prop_assert!(false, "{source} of {record}: {ours:?}, and to the oracle {theirs:?}"),
            }
        }
        Ok(())
    });
    assert!(values.get() > 5000, "too few of the expressions had values: {}", values.get());
}
