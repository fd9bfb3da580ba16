//! Functions of strings. Positions count characters.

use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::Call;
use crate::expression::constant::Constant;
use crate::expression::fault::{Fault, Result};
use crate::expression::value::Val;

const POSITION: &str = "a position must lie within the string";

fn starts_character(byte: u8) -> bool {
    byte & 0xc0 != 0x80
}

fn length(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| starts_character(byte)).count()
}

/// The offset of each character, and last of the end.
fn boundaries(text: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    (0..=text.len()).filter(|&at| text.get(at).is_none_or(|&byte| starts_character(byte)))
}

fn characters(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.chunk_by(|_, &next| !starts_character(next))
}

/// The offset of the position that argument `at` gives.
fn offset(call: Call, text: &[u8], at: usize) -> Result<usize> {
    let position = usize::try_from(call.whole(at)?).ok();
    position.and_then(|position| boundaries(text).nth(position)).ok_or_else(|| call.error(at, POSITION))
}

/// A count that may be left out. If it is negative there is no limit.
fn most(call: Call, at: usize) -> Result<usize> {
    Ok(call.optional(at, Call::whole)?.and_then(|most| most.try_into().ok()).unwrap_or(usize::MAX))
}

pub fn size<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    Ok(Val::count(match call.decoded(0)? {
        Val::Text(text) => length(text),
        Val::Bytes(bytes) => bytes.len(),
        other => other.size(call.scope)?.ok_or_else(|| call.mismatch())?,
    }))
}

pub fn starts_with<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    Ok(Val::Bool(call.text(0)?.starts_with(call.text(1)?)))
}

pub fn ends_with<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    Ok(Val::Bool(call.text(0)?.ends_with(call.text(1)?)))
}

pub fn contains<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    Ok(Val::Bool(match call.args[1] {
        Val::Substring(finder) => finder.find(call.text(0)?).is_some(),
        _ => call.text(0)?.contains_str(call.text(1)?),
    }))
}

pub fn prepare_substring(literal: &[u8]) -> Result<Constant, String> {
    Ok(Constant::Substring(Box::new(Finder::new(literal).into_owned())))
}

pub fn index_of<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let (text, wanted) = (call.text(0)?, call.text(1)?);
    let from = if call.args.len() > 2 { offset(call, text, 2)? } else { 0 };
    Ok(position(text, text[from..].find(wanted).map(|found| from + found)))
}

pub fn last_index_of<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let (text, wanted) = (call.text(0)?, call.text(1)?);
    let end = if call.args.len() > 2 { text.len().min(offset(call, text, 2)? + wanted.len()) } else { text.len() };
    Ok(position(text, text[..end].rfind(wanted)))
}

fn position(text: &[u8], offset: Option<usize>) -> Val<'static> {
    offset.map_or(Val::int(-1), |offset| Val::count(length(&text[..offset])))
}

pub fn char_at<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let text = call.text(0)?;
    Ok(Val::Text(characters(&text[offset(call, text, 1)?..]).next().unwrap_or_default()))
}

pub fn substring<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let text = call.text(0)?;
    let (start, end) = (offset(call, text, 1)?, if call.args.len() > 2 { offset(call, text, 2)? } else { text.len() });
    text.get(start..end)
        .map(Val::Text)
        .ok_or_else(|| Fault::new("the start must not lie past the end", &call.args[1..]))
}

pub fn split<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let (text, separator, most) = (call.text(0)?, call.text(1)?, most(call, 2)?);
    let pieces = match separator {
        [] => {
            let starts = boundaries(text).take_while(|&at| at < text.len()).take(most);
            let ends = boundaries(text).skip(1).take(most.saturating_sub(1)).chain([text.len()]);
            call.scope.collect(starts.zip(ends).map(|(start, end)| Ok(Val::Text(&text[start..end]))))
        }
        &[byte] => call.scope.collect(text.splitn(most, |&other| other == byte).map(|piece| Ok(Val::Text(piece)))),
        _ => call.scope.collect(text.splitn_str(most, separator).map(|piece| Ok(Val::Text(piece)))),
    };
    pieces.map(Val::List)
}

pub fn join<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let (items, separator) = (call.args[0].items().ok_or_else(|| call.mismatch())?, call.optional(1, Call::text)?);
    call.scope.text(|out| {
        for (at, item) in items.enumerate() {
            let Val::Text(text) = item.decoded(call.scope)? else {
                return Err(Fault::new("`join` takes a list of strings", &[item]));
            };
            out.push(separator.filter(|_| at > 0).unwrap_or_default())?;
            out.push(text)?;
        }
        Ok(())
    })
}

pub fn replace<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let (text, old, new, most) = (call.text(0)?, call.text(1)?, call.text(2)?, most(call, 3)?);
    call.scope.text(|out| {
        let mut copied = 0;
        let mut replace_at = |at: usize| {
            out.push(&text[std::mem::replace(&mut copied, at + old.len())..at]).and_then(|()| out.push(new))
        };
        match old {
            [] => boundaries(text).take(most).try_for_each(&mut replace_at),
            &[byte] => memchr::memchr_iter(byte, text).take(most).try_for_each(&mut replace_at),
            _ => text.find_iter(old).take(most).try_for_each(&mut replace_at),
        }?;
        out.push(&text[copied..])
    })
}

pub fn trim<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    Ok(Val::Text(call.text(0)?.trim_with(char::is_whitespace)))
}

pub fn lower_ascii<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    changed(call, <[u8]>::make_ascii_lowercase)
}

pub fn upper_ascii<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    changed(call, <[u8]>::make_ascii_uppercase)
}

#[inline(always)]
fn changed<'a>(call: Call<'_, 'a>, change: impl FnOnce(&mut [u8])) -> Result<Val<'a>> {
    let copy = call.scope.keep(call.text(0)?)?;
    change(copy);
    Ok(Val::Text(copy))
}

pub fn reverse<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let text = call.text(0)?;
    call.scope.text(|out| characters(text).rev().try_for_each(|character| out.push(character)))
}

pub fn quote<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let text = call.text(0)?;
    call.scope.text(|out| {
        out.push(b"\"")?;
        for &byte in text {
            match b"\x07\x08\x0c\n\r\t\x0b\\\"".find_byte(byte) {
                Some(which) => out.push(&[b'\\', b"abfnrtv\\\""[which]])?,
                None => out.push(&[byte])?,
            }
        }
        out.push(b"\"")
    })
}
