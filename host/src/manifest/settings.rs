//! Reads the values that the host itself acts on: policies, limits and input settings.

use std::time::Duration;

use bytesize::ByteSize;
use clap::ValueEnum;

use super::LoadError;
use super::keys::{Entry, Keys};
use super::node::Node;
use super::options;
use crate::limits::{Limits, MAX_RECORD_SIZE};
use crate::{InputSettings, OnError};

const MAX_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// Reads the map under `name`, if there is one, by its schema.
pub fn section<T>(
    keys: &Keys,
    name: &str,
    read: impl FnOnce(&Keys) -> Result<T, LoadError>,
) -> Result<Option<T>, LoadError> {
    let Some(Entry { value, schema, .. }) = keys.non_null(name) else {
        return Ok(None);
    };
    read(&Keys::read(&*options::structured(value, schema)?, &[schema], &format!("`{name}`"))?).map(Some)
}

fn choice<T: ValueEnum>(keys: &Keys, name: &str) -> Result<Option<T>, LoadError> {
    let Some(entry) = keys.non_null(name) else { return Ok(None) };
    let chosen = options::value(entry.value, entry.schema, name)?;
    T::from_str(chosen.trim_matches('"'), false).map(Some).map_err(|cause| entry.value.error(cause))
}

pub fn on_error(keys: &Keys, has_dead_letters: bool) -> Result<Option<OnError>, LoadError> {
    match (choice(keys, "on_error")?, keys.get("on_error")) {
        (Some(OnError::DeadLetter), Some(node)) if !has_dead_letters => Err(node.error(NOWHERE).help(NOWHERE_HELP)),
        (policy, _) => Ok(policy),
    }
}

pub const NOWHERE: &str = "dead letters have nowhere to go";
pub const NOWHERE_HELP: &str = "pass `--dead-letter FILE`, or set `dead_letter` in the manifest";

pub fn limits(keys: &Keys, inherited: Limits) -> Result<Limits, LoadError> {
    let read = |keys: &Keys| {
        Ok(Limits {
            memory: keys.get("memory").map_or(Ok(inherited.memory), size)?,
            output: keys.get("output").map_or(Ok(inherited.output), size)?,
            timeout: keys.get("timeout").map_or(Ok(inherited.timeout), timeout)?,
        })
    };
    Ok(section(keys, "limits", read)?.unwrap_or(inherited))
}

pub fn record_size(keys: &Keys) -> Result<Option<ByteSize>, LoadError> {
    let bounded = |node: &Node| match size(node)? {
        size if size > MAX_RECORD_SIZE => Err(node.unexpected(&format!("at most {MAX_RECORD_SIZE}"))),
        size => Ok(size),
    };
    Ok(section(keys, "limits", |keys| keys.get("record_size").map(bounded).transpose())?.flatten())
}

fn size(node: &Node) -> Result<ByteSize, LoadError> {
    node.text()?
        .parse()
        .ok()
        .filter(|size: &ByteSize| size.as_u64() > 0)
        .ok_or_else(|| node.unexpected("a size such as 64MiB"))
}

fn timeout(node: &Node) -> Result<Duration, LoadError> {
    let parsed = humantime::parse_duration(node.text()?).ok().filter(|time| !time.is_zero() && *time <= MAX_TIMEOUT);
    parsed.ok_or_else(|| node.unexpected("a time such as 500ms or 10s, of at most a year"))
}

pub fn input(keys: &Keys) -> Result<InputSettings, LoadError> {
    let read = |keys: &Keys| {
        Ok(InputSettings {
            format: choice(keys, "format")?,
            items: keys.get("items").map(|node| node.parse(str::parse)).transpose()?,
            keep_arrays: keys.get("keep_arrays").map_or(Ok(false), Node::boolean)?,
            raw_field: keys.get("raw_field").map(Node::text).transpose()?.map(str::to_owned),
            encoding: keys.get("encoding").map(|node| node.parse(InputSettings::encoding_named)).transpose()?,
        })
    };
    Ok(section(keys, "input", read)?.unwrap_or_default())
}
