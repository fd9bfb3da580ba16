//! Seeded property tests: the same cases on every run. `PROPTEST_CASES` raises their number.

mod awkward;
mod model;
mod oracle;
mod reader;
mod reading;
mod reshaping;
mod reshaping_models;
mod step_models;
mod steps;
mod view;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngAlgorithm, TestCaseResult, TestRng, TestRunner};

#[track_caller]
fn check<S: Strategy>(cases: u32, strategy: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |chosen| chosen.parse().unwrap());
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 2000, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    if let Err(failure) = runner.run(&strategy, property) {
        panic!("{failure}");
    }
}
