//! Finds out at start-up whether the user may do all that a worker does.
//!
//! The server drops a forbidden request, and reports that on the connection instead of in a reply.

use anyhow::{Result, bail};
use async_nats::header::NATS_EXPECTED_STREAM;
use async_nats::jetstream::AckKind;
use async_nats::{Client, ConnectOptions, Event, HeaderMap, Request, ServerError};
use futures_util::future::join_all;
use tokio::sync::mpsc;

/// The server's reports of what the user may not do.
pub struct Violations(mpsc::Receiver<String>);

impl Violations {
    pub fn watch(options: ConnectOptions) -> (ConnectOptions, Self) {
        let (sender, reports) = mpsc::channel(1);
        let options = options.event_callback(move |event| {
            if let Event::ServerError(ServerError::Other(report)) = event
                && report.to_lowercase().starts_with("permissions violation")
            {
                // Only the first is read.
                sender.try_send(report).ok();
            }
            async {}
        });
        (options, Self(reports))
    }

    /// Runs `work`, and fails it as soon as it does something forbidden.
    pub async fn fail<T>(mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            Some(report) = self.0.recv() => bail!(
                "the broker says: {report}; allow the user to publish to `$JS.API.>`, `$JS.ACK.>` and the output and dead-letter subjects, and to subscribe to `_INBOX.>`"
            ),
            result = work => result,
        }
    }
}

/// Sends a request to each subject that a worker publishes to, so that [`Violations`] hears of any that is forbidden.
/// None changes anything on the server, and the replies do not matter. The consumer must exist, or 2.9 sends none.
pub async fn probe(client: &Client, stream: &str, consumer: &str, publishers: [&str; 2]) {
    let malformed_pull = Request::new().payload("{".into());
    let progress_of_no_message = Request::new().payload(AckKind::Progress.into());
    let for_no_stream = || {
        let mut headers = HeaderMap::new();
        // No stream's name has a dot.
        headers.insert(NATS_EXPECTED_STREAM, "unspool.probe");
        Request::new().headers(headers)
    };
    let requests = [
        (format!("$JS.API.CONSUMER.MSG.NEXT.{stream}.{consumer}"), malformed_pull),
        (format!("$JS.ACK.{stream}.{consumer}.1.{}.1.0.0", i64::MAX), progress_of_no_message),
        (publishers[0].to_owned(), for_no_stream()),
        (publishers[1].to_owned(), for_no_stream()),
    ];
    join_all(requests.map(|(subject, request)| client.send_request(subject, request))).await;
}
