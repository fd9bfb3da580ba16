//! What `/metrics` shows.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeCounterValue, NoLabelSet, text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use unspool_engine::{Report, StepReport, Watcher};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct Metrics {
    totals: Arc<Mutex<Totals>>,
    registry: Registry,
}

/// Kept in the form that runs report, so that a request costs one lock and no label look-ups.
#[derive(Default)]
struct Totals {
    runs: Report,
    requests: BTreeMap<u16, u64>,
    messages: BTreeMap<&'static str, u64>,
}

impl Metrics {
    pub fn new(watcher: Watcher) -> Self {
        let (totals, mut registry) = (Arc::<Mutex<Totals>>::default(), Registry::with_prefix("unspool"));
        registry.register_collector(Box::new(Scrape { totals: totals.clone(), watcher }));
        Self { totals, registry }
    }

    pub fn add_run(&self, report: Report) {
        self.totals.lock().runs.add(report);
    }

    pub fn add_request(&self, status: u16) {
        *self.totals.lock().requests.entry(status).or_default() += 1;
    }

    pub fn add_messages(&self, outcome: &'static str, count: u64) {
        *self.totals.lock().messages.entry(outcome).or_default() += count;
    }

    pub fn render(&self) -> String {
        let mut page = String::new();
        text::encode(&mut page, &self.registry).expect("a string takes every write");
        page
    }
}

struct Scrape {
    totals: Arc<Mutex<Totals>>,
    watcher: Watcher,
}

type StepCounter = (&'static str, &'static str, fn(&StepReport) -> u64);

const STEP_COUNTERS: [StepCounter; 6] = [
    ("step_records_in", "Records that reached the step", |step| step.records_in),
    ("step_records_out", "Records that left the step", |step| step.records_out),
    ("step_records_failed", "Records that failed in the step", |step| step.failed.total()),
    ("step_records_passed", "Records that failed in the step and went on unchanged", |step| step.passed.total()),
    ("step_records_skipped", "Records that made no output in the step", |step| step.skipped.total()),
    ("step_restarts", "Times that the step's plugin crashed and was started again", |step| step.restarts),
];

impl Collector for Scrape {
    fn encode(&self, mut page: DescriptorEncoder) -> fmt::Result {
        let (totals, pipeline) = (self.totals.lock(), self.watcher.pipeline().current());
        // A step that has seen no record yet shows zeros, so that its first failure counts as a rise.
        let mut runs = totals.runs.clone();
        pipeline.steps().for_each(|(id, ..)| runs.absorb(StepReport::new(id.into())));
        for (name, help, count) in STEP_COUNTERS {
            counters(&mut page, name, help, "step", runs.steps.iter().map(|step| (step.id.to_string(), count(step))))?;
        }
        let seconds = runs.steps.iter().map(|step| (step.id.to_string(), step.time.as_secs_f64()));
        counters(&mut page, "step_seconds", "Time spent in the step", "step", seconds)?;
        let mut family =
            page.encode_descriptor("step_counter", "What the step's plugin counted", None, MetricType::Counter)?;
        for step in &runs.steps {
            step.counters.iter().try_for_each(|(name, count)| {
                family
                    .encode_family(&[("step", &*step.id), ("counter", name)])?
                    .encode_counter::<NoLabelSet, _, u64>(&count, None)
            })?;
        }
        let (good, bad) = self.watcher.reloads();
        counters(
            &mut page,
            "reloads",
            "Attempts to reload",
            "result",
            [("ok".to_owned(), good), ("error".to_owned(), bad)],
        )?;
        let requests = totals.requests.iter().map(|(status, &count)| (status.to_string(), count));
        counters(&mut page, "http_requests", "Requests to /v1/process", "status", requests)?;
        let messages = totals.messages.iter().map(|(&outcome, &count)| (outcome.to_owned(), count));
        counters(&mut page, "nats_messages", "JetStream messages acknowledged", "outcome", messages)?;

        let mut family =
            page.encode_descriptor("pipeline_info", "The pipeline now running", None, MetricType::Gauge)?;
        family.encode_family(&[("digest", pipeline.digest())])?.encode_gauge(&1_i64)?;
        let mut family = page.encode_descriptor("plugin_info", "The plugins now running", None, MetricType::Gauge)?;
        (pipeline.plugins().iter()).try_for_each(|plugin| {
            family
                .encode_family(&[
                    ("plugin", &*plugin.name),
                    ("version", &*plugin.version),
                    ("sha256", &*plugin.sha256),
                ])?
                .encode_gauge(&1_i64)
        })
    }
}

fn counters<V: EncodeCounterValue>(
    page: &mut DescriptorEncoder,
    name: &str,
    help: &str,
    label: &str,
    series: impl IntoIterator<Item = (String, V)>,
) -> fmt::Result {
    let mut family = page.encode_descriptor(name, help, None, MetricType::Counter)?;
    series.into_iter().try_for_each(|(value, count)| {
        family.encode_family(&[(label, value.as_str())])?.encode_counter::<NoLabelSet, _, u64>(&count, None)
    })
}

impl fmt::Debug for Scrape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Scrape").finish_non_exhaustive()
    }
}
