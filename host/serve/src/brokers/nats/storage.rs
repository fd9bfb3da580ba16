//! The stream that stores an output or dead-letter subject, and what the guarantee needs of its settings.

use anyhow::{Context, Result, ensure};
use async_nats::jetstream::stream::{Config, DiscardPolicy, RetentionPolicy, StorageType, Stream};
use async_nats::jetstream::{self, consumer};
use futures_util::TryStreamExt;
use humantime::format_duration;

use super::consumer::Consumer;
use super::limit::within;

/// Below this, headers could leave a message no room for a record.
const LEAST_MAX_MESSAGE: usize = 512;

pub struct Storage<'a> {
    stream: Stream,
    subject: &'a str,
}

impl<'a> Storage<'a> {
    pub async fn find(jetstream: &jetstream::Context, subject: &'a str) -> Result<Self> {
        ensure!(!subject.split('.').any(is_wildcard), "`{subject}` has a wildcard, so it cannot be published to");
        let name = jetstream
            .stream_by_subject(subject)
            .await
            .with_context(|| format!("no stream stores `{subject}`; create one that does"))?;
        Ok(Self { stream: jetstream.get_stream(name).await?, subject })
    }

    /// Refuses settings with which it would lose, repeat or never take what `source`'s workers publish.
    pub async fn check(&self, source: &Consumer, allow_memory: bool) -> Result<()> {
        let (config @ Config { name, .. }, subject) = (self.config(), self.subject);
        ensure!(
            source.stream() != name || !self.is_read_by(source.config()),
            "the consumer would read its own output on `{subject}`; use another stream, or a consumer with a filter (`--nats-filter` for a new one)"
        );
        ensure!(!config.sealed, "the stream `{name}` is sealed, so it takes no messages; use another stream");
        ensure!(!config.no_ack, "the stream `{name}` does not confirm what it stores; turn off its `no_ack`");
        ensure!(
            config.storage == StorageType::File || allow_memory,
            "the stream `{name}` is in memory, so a broker restart would empty it; use file storage, or accept that with `--nats-allow-memory`"
        );
        ensure!(
            config.retention != RetentionPolicy::Interest || self.has_durable_reader().await?,
            "the stream `{name}` has interest retention and no durable consumer of `{subject}`, so it would drop every message; create that consumer first, or use limits retention"
        );
        ensure!(
            self.max_message() >= LEAST_MAX_MESSAGE,
            "the stream `{name}` has no room for a record and its headers; raise its `max_msg_size` and `max_bytes` to at least {LEAST_MAX_MESSAGE}"
        );
        ensure!(
            config.duplicate_window >= 2 * source.longest_wait(),
            "the stream `{name}` forgets message ids after {}, too soon to drop what is delivered again after {}; make its duplicate window at least twice the ack wait",
            format_duration(config.duplicate_window),
            format_duration(source.longest_wait()),
        );
        Ok(())
    }

    /// The largest message that it keeps, headers included.
    pub fn max_message(&self) -> usize {
        let config = self.config();
        let limit = within(usize::MAX, config.max_message_size.into());
        // A stream that discards old messages confirms one that is larger than itself, and then discards it.
        if config.discard == DiscardPolicy::Old { within(limit, config.max_bytes) } else { limit }
    }

    fn config(&self) -> &Config {
        &self.stream.cached_info().config
    }

    async fn has_durable_reader(&self) -> Result<bool> {
        let reads = async |consumer: consumer::Info| {
            consumer.config.durable_name.is_some() && self.is_read_by(&consumer.config)
        };
        self.stream.consumers().try_any(&reads).await.context("cannot list the consumers of an interest stream")
    }

    /// Whether `consumer`, on this stream, would deliver what is published on the subject.
    fn is_read_by(&self, consumer: &consumer::Config) -> bool {
        let transform = self.config().subject_transform.as_ref();
        let stored_as = transform
            .filter(|transform| transform.source.is_empty() || overlap(&transform.source, self.subject))
            .map_or(self.subject, |transform| &transform.destination);
        let all = consumer.filter_subjects.iter().chain([&consumer.filter_subject]);
        let mut filters = all.filter(|filter| !filter.is_empty()).peekable();
        filters.peek().is_none() || filters.any(|filter| overlap(filter, stored_as))
    }
}

fn is_wildcard(token: &str) -> bool {
    matches!(token, "*" | ">")
}

/// Whether some subject matches both patterns, in which `*` is any one token and `>` all the rest.
/// A transform's placeholder, `{{wildcard(1)}}` or `$1`, counts as `*`.
fn overlap(one: &str, other: &str) -> bool {
    let is_any = |token: &str| {
        is_wildcard(token)
            || token.starts_with("{{")
            || token.strip_prefix('$').is_some_and(|n| n.parse::<u8>().is_ok())
    };
    let (mut one, mut other) = (one.split('.'), other.split('.'));
    loop {
        match (one.next(), other.next()) {
            (None, None) | (Some(">"), Some(_)) | (Some(_), Some(">")) => return true,
            (Some(a), Some(b)) if a == b || is_any(a) || is_any(b) => {}
            _ => return false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::overlap;

    #[test]
    fn patterns_overlap_if_some_subject_matches_both() {
        for (one, other, expected) in [
            ("a.b", "a.b", true),
            ("a.b", "a.c", false),
            ("a.*", "a.b", true),
            ("a.*", "a.b.c", false),
            ("a.>", "a.b.c", true),
            ("a.>", "a", false),
            ("a.b", "a.{{wildcard(1)}}", true),
            ("a.b", "$1.b", true),
            ("a.b", "$KV.b", false),
        ] {
            assert_eq!((overlap(one, other), overlap(other, one)), (expected, expected), "{one} and {other}");
        }
    }
}
