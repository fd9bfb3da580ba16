//! Makes a step ready to run: compiles its expressions, and configures its plugin.

use super::catalog::Kind;
use super::expressions::{assignments, condition};
use super::layout::Placed;
use super::reads::ReadsBuilder;
use super::resolve::Resolved;
use crate::callback_step::callback_step;
use crate::diagnostic::{Code, Diagnostic, Errors};
use crate::expression::set_step;
use crate::failure::OnError;
use crate::log::{LogSink, StepLog};
use crate::manifest::keys::peek;
use crate::manifest::{options, read};
use crate::pipeline::{Guard, Otherwise, StagePlan, Test};
use crate::plugin::Plugin;
use crate::reason::Reason;
use crate::step::StepFactory;
use crate::trace::Route;

/// `None` if the step is disabled, or has an error.
pub fn build(placed: &Placed, pipeline_on_error: OnError, log: &LogSink, errors: &mut Errors) -> Option<StagePlan> {
    let step @ Resolved { config, inherited, .. } = placed.step;
    let id = config.id.as_ref().filter(|_| !config.disabled)?.value.as_str();
    let mut stage = StagePlan {
        crashes: StepLog::new(id, log),
        id: id.into(),
        kind: step.type_name.clone(),
        comment: config.comment.clone(),
        span: config.span.clone(),
        guards: guards(placed, pipeline_on_error, errors),
        step: None,
        is_stateful: false,
        on_error: inherited.on_error,
        next: placed.exit,
        exit: placed.exit,
        inner_stages: placed.inner_stages,
        reads: Vec::new(),
    };
    let (options, mut reads) = (step.options(), ReadsBuilder::default());
    let mut test = || {
        let source = errors.take(read::expression(peek(&options, &["condition"])?))?;
        errors.take(condition(&source, inherited.limits))
    };
    let [then, otherwise] = placed.branch_entries;
    let kind = step.kind.as_ref()?;
    match kind {
        Kind::Host("drop", _) => {
            stage
                .guards
                .push(Guard { test: Test::IsNotTrue(test()?), otherwise: Otherwise::Skip(Reason::new("dropped")) });
        }
        Kind::Host("if", _) => {
            stage
                .guards
                .push(Guard { test: Test::IsTrue(test()?), otherwise: Otherwise::GoTo(otherwise, Route::Else) });
            stage.next = then;
        }
        _ => {}
    }
    reads.extend(stage.guards.iter().flat_map(|guard| guard.test.reads()));
    match kind {
        Kind::Host("set", _) => {
            stage.step = Some(set_step(assignments(&options, step.lacks_options, inherited.limits, &mut reads, errors)))
        }
        Kind::Host("if" | "drop", _) => {}
        Kind::Host(..) => {
            stage.step = Some(callback_step(id.to_owned(), peek(&options, &["call"])?.as_text()?.to_owned()))
        }
        Kind::Plugin(plugin) => {
            errors.take(check_place(step, plugin));
            if step.lacks_options {
                return None;
            }
            reads.add_options(&serde_json::from_str(&options.to_string()).unwrap_or_default(), &plugin.schema);
            let (factory, is_stateful) = errors.take(configure(step, id, plugin))?;
            if is_stateful && inherited.on_error == OnError::Pass {
                let message = format!("`{}` holds records back, so one that passed would overtake them", plugin.name);
                errors.add(config.kind.error(Code::Conflict, message).help("give it another `on_error`"));
            }
            (stage.step, stage.is_stateful) = (Some(factory), is_stateful);
        }
    }
    Some(StagePlan { reads: reads.finish(), ..stage })
}

fn guards(placed: &Placed, pipeline_on_error: OnError, errors: &mut Errors) -> Vec<Guard> {
    let Resolved { config, inherited, .. } = placed.step;
    let mut is_true = |source, otherwise| {
        Some(Guard { test: Test::IsTrue(errors.take(condition(source, inherited.limits))?), otherwise })
    };
    let mut guards = Vec::from_iter(
        config.filter.as_ref().and_then(|filter| is_true(filter, Otherwise::GoTo(placed.exit, Route::Past))),
    );
    guards.extend(config.required_fields.iter().map(|path| {
        let reason = Reason::new(format!("the required field `{path}` is missing or null"));
        Guard { test: Test::Has(path.clone()), otherwise: Otherwise::Fail(pipeline_on_error, reason) }
    }));
    guards.extend(config.preconditions.iter().filter_map(|test| {
        let reason = Reason::new(format!("the precondition `{}` is not true", test.value));
        is_true(test, Otherwise::Fail(inherited.on_error, reason))
    }));
    guards
}

fn check_place(Resolved { config, inherited, .. }: &Resolved, plugin: &Plugin) -> Result<(), Diagnostic> {
    let (culprit, what) = match &config.filter {
        _ if !plugin.description.every_record => return Ok(()),
        Some(filter) => (filter, "take a `filter`"),
        None if inherited.is_in_branch => (&config.kind, "sit inside an `if`"),
        None => return Ok(()),
    };
    let error = culprit.error(Code::Conflict, format!("`{}` runs on every record, so it cannot {what}", plugin.name));
    Err(error.help("put an `if` or a `drop` after it, or use `split-record`, which can"))
}

fn configure(step: &Resolved, id: &str, plugin: &Plugin) -> Result<(StepFactory, bool), Diagnostic> {
    let given = step.options();
    plugin.configure(id, given.to_string(), step.inherited.limits).map_err(|bad| {
        bad.path
            .and_then(|path| options::locate(&given, &path))
            .unwrap_or(&given)
            .error(Code::RefusedOptions, bad.message)
    })
}
