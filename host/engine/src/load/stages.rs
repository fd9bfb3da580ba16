//! Makes a step ready to run: compiles its expressions, and configures its plugin.

use sha2::{Digest, Sha256};
use unspool_sdk::StateScope;

use super::catalog::Kind;
use super::expressions::{assignments, condition};
use super::layout::Placed;
use super::loader::Loader;
use super::reads::ReadsBuilder;
use super::resolve::Resolved;
use super::side_data::SideFiles;
use crate::callback_step::callback_step;
use crate::clock::Clock;
use crate::diagnostic::{Code, Diagnostic, Errors};
use crate::expression::set_step;
use crate::failure::OnError;
use crate::log::StepLog;
use crate::manifest::keys::peek;
use crate::manifest::{Manifest, Node, StepConfig, environment, options, read};
use crate::pipeline::{Guard, Otherwise, StagePlan, Test};
use crate::plugin::{Plugin, StepSettings};
use crate::printable::Printable;
use crate::reason::Reason;
use crate::secrets::Secrets;
use crate::trace::Route;

pub struct StageBuilder<'a> {
    pub loader: &'a Loader,
    /// That of the pipeline.
    pub on_error: OnError,
    pub clock: &'a Clock,
    pub files: SideFiles<'a>,
}

impl StageBuilder<'_> {
    /// `None` if the step is disabled, or has an error.
    pub fn build(&mut self, placed: &Placed, errors: &mut Errors) -> Option<StagePlan> {
        let mut options = placed.step.options();
        let secrets = environment::reveal(&mut options);
        errors.hiding(&secrets, |errors| self.build_with(placed, options, &secrets, errors))
    }

    fn build_with(
        &mut self,
        placed: &Placed,
        options: Node,
        secrets: &Secrets,
        errors: &mut Errors,
    ) -> Option<StagePlan> {
        let step @ Resolved { config, inherited, .. } = placed.step;
        let id = config.id.as_ref().filter(|_| !config.disabled)?.value.as_str();
        let mut stage = StagePlan {
            crashes: StepLog::new(id, &self.loader.log, secrets),
            id: id.into(),
            kind: step.type_name.clone(),
            comment: config.comment.clone(),
            span: config.span.clone(),
            guards: guards(placed, self.on_error, errors),
            step: None,
            is_stateful: false,
            fingerprint: fingerprint(placed),
            secrets: secrets.clone(),
            with_files: None,
            on_error: inherited.on_error,
            next: placed.exit,
            exit: placed.exit,
            inner_stages: placed.inner_stages,
            reads: Vec::new(),
        };
        let mut reads = ReadsBuilder::default();
        let mut test = || {
            let source = errors.take(read::expression(peek(&options, &["condition"])?))?;
            errors.take(condition(&source, inherited.limits))
        };
        let [then, otherwise] = placed.branch_entries;
        let kind = step.kind.as_ref()?;
        match kind {
            Kind::Host("drop", _) => {
                let otherwise = Otherwise::Skip(Reason::new("dropped"));
                stage.guards.push(Guard { test: Test::IsNotTrue(test()?), otherwise });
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
                let assignments = assignments(&options, step.lacks_options, inherited.limits, &mut reads, errors);
                stage.step = Some(set_step(assignments, secrets.clone()));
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
                self.configure(step, plugin, options, &mut stage, errors)?;
                if stage.is_stateful {
                    errors.take(self.check_state(step, plugin));
                }
            }
        }
        Some(StagePlan { reads: reads.finish(), ..stage })
    }

    fn configure(
        &mut self,
        step: &Resolved,
        plugin: &Plugin,
        mut options: Node,
        stage: &mut StagePlan,
        errors: &mut Errors,
    ) -> Option<()> {
        let (limits, clock, profile) = (step.inherited.limits, self.clock, self.loader.profile.clone());
        let files = errors.if_clean(|errors| self.files.read(&mut options, limits.memory, errors))?;
        let hash = Sha256::new_with_prefix(stage.fingerprint).chain_update(&plugin.sha256);
        stage.fingerprint =
            files.iter().fold(hash, |hash, file| hash.chain_update(Sha256::digest(file))).finalize().into();
        let settings = StepSettings {
            id: &stage.id,
            options: options.to_string(),
            files,
            secrets: &stage.secrets,
            limits,
            clock,
            profile,
        };
        let (factory, is_stateful) = errors.take(plugin.configure(settings).map_err(|bad| {
            let culprit = bad.path.and_then(|path| options::locate(&options, &path));
            culprit.unwrap_or(&options).error(Code::RefusedOptions, bad.message)
        }))?;
        let mut typed =
            StepConfig { id: step.config.id.clone().filter(|_| !step.has_default_id), ..step.config.clone() };
        stage.with_files = typed.map_files(&|path| self.loader.base.join(path)).then_some(typed);
        (stage.step, stage.is_stateful) = (Some(factory), is_stateful);
        Some(())
    }

    fn check_state(&self, Resolved { config, inherited, .. }: &Resolved, plugin: &Plugin) -> Result<(), Diagnostic> {
        let conflict = |what: &str| config.kind.error(Code::Conflict, format!("`{}` {what}", plugin.name));
        if inherited.on_error == OnError::Pass {
            return Err(conflict("holds records back, so one that passed would overtake them")
                .help("give it another `on_error`"));
        }
        match plugin.state_scope() {
            Some(StateScope::Stream) if self.loader.runs_per_message => {
                let error =
                    conflict("needs state that spans the whole stream, and here each request or message starts anew");
                Err(error.help("pipe the stream through `unspool run`; or if state for each message will do, the plugin must declare that"))
            }
            None if self.loader.runs_per_message => {
                let name = Printable(&plugin.name);
                tracing::warn!(
                    "`{name}` is stateful, and too old to say for how long; its state starts anew with each request or message"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

/// Of what the manifest says of the step. A comment and a plugin's path do not count.
fn fingerprint(placed: &Placed) -> [u8; 32] {
    let Resolved { config, type_name, inherited, .. } = placed.step;
    let step = StepConfig { comment: None, kind: type_name.clone().into(), ..config.clone() };
    let printed = Manifest { steps: vec![step], ..Manifest::default() }.to_yaml();
    Sha256::digest(format!("{printed}{:?}{}", inherited.limits, placed.inner_stages)).into()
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
