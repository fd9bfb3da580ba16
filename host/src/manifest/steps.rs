//! Turns a manifest's steps, which nest, into a flat list of stages with addresses.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::catalog::{self, Catalog, Kind};
use super::expressions::{assignments, condition};
use super::keys::{Entry, Keys, peek};
use super::node::{Node, Shape};
use super::printed::Printed;
use super::reads::ReadsBuilder;
use super::schema::{SCHEMA, is_setting};
use super::{LoadError, inline, options, settings, table_function};
use crate::OnError;
use crate::batch::Address;
use crate::expression::set_step;
use crate::failure::INPUT_STEP;
use crate::limits::{Limits, MAX_STEPS};
use crate::log::StepLog;
use crate::pipeline::{Guard, Otherwise, StagePlan, Test};
use crate::plugin::Plugin;
use crate::stamp::Entries;
use crate::suggestion::same_name;

/// What a step takes from the pipeline, or from the `if` around it.
#[derive(Clone, Copy)]
pub struct Scope {
    pub on_error: OnError,
    pub limits: Limits,
    /// How many `if`s it is inside.
    pub depth: usize,
}

pub struct Planner<'a> {
    pub catalog: Catalog<'a>,
    pub pipeline_on_error: OnError,
    pub has_dead_letters: bool,
    /// Has seen the type and settings of each step so far, and where each branch starts and ends.
    pub upstream: Sha256,
    /// Ids that steps give themselves, which default ids must avoid.
    pub reserved_ids: HashSet<String>,
    pub stages: Vec<StagePlan>,
    pub entries: Entries,
    pub printed: Printed,
}

/// The ids that `steps` and the steps inside them give themselves.
pub fn explicit_ids(steps: &[Node]) -> HashSet<String> {
    let inner = |step| {
        ["then", "else"]
            .into_iter()
            .filter_map(move |branch| peek(step, &[branch]))
            .flat_map(|list| explicit_ids(list.items()))
    };
    let own = |step| peek(step, &["id", "name"]).and_then(Node::as_text).map(str::to_owned);
    steps.iter().flat_map(|step| inner(step).chain(own(step))).collect()
}

impl Planner<'_> {
    pub fn add_all(&mut self, steps: &[Node], scope: Scope) -> Result<(), LoadError> {
        steps.iter().try_for_each(|step| match peek(step, &["type"]) {
            Some(kind) => self.add(step, kind, scope),
            None if peek(step, &["function"]).is_some() => self.add_all(&table_function::rewrite(step)?, scope),
            None if matches!(step.shape, Shape::Map(_)) => {
                Err(step.error("a step needs a `type`").help("`unspool plugin list` shows them"))
            }
            None => Err(step.unexpected("a step, such as `{type: unroll, field: items}`")),
        })
    }

    fn add(&mut self, step: &Node, kind: &Node, outer: Scope) -> Result<(), LoadError> {
        if self.entries.addresses.len() == MAX_STEPS {
            return Err(kind.error(format!("a pipeline may have at most {MAX_STEPS} steps")));
        }
        let written = kind.text()?;
        if peek(step, &["disabled"]).filter(|node| !node.is_null()).map_or(Ok(false), Node::boolean)? {
            let name = self
                .catalog
                .names()
                .find(|name| same_name(name, written))
                .map_or_else(|| catalog::stem(Path::new(written)), str::to_owned);
            return self.claim_id(peek(step, &["id", "name"]), &name, "").map(drop);
        }
        // A plugin describes itself under the step's limits, so these are read before its options can be.
        let limits = settings::limits(
            &Keys::read(step, &[&SCHEMA["settings"], &serde_json::Value::Null], "a step")?,
            outer.limits,
        )?;
        let resolved = self.catalog.resolve(written, Some(kind), limits)?;
        let (name, schema) = match &resolved {
            Kind::Host(name, schema) => (name.as_str(), *schema),
            Kind::Plugin(plugin) => (plugin.name.as_str(), &plugin.schema),
        };
        let (schemas, owner) = ([&SCHEMA["settings"], schema], format!("`{name}`"));
        let step = inline::apply_formats(&Keys::read(step, &schemas, &owner)?)?;
        let keys = Keys::read(&step, &schemas, &owner)?;
        let on_error = settings::on_error(&keys, self.has_dead_letters)?.unwrap_or(outer.on_error);
        let index = self.stages.len();
        let id = self.claim_id(keys.get("id"), name, &behaviour(&keys)?)?;
        let mut stage = StagePlan {
            crashes: StepLog::new(&id),
            id,
            kind: name.to_owned(),
            comment: keys.get("comment").map(Node::text).transpose()?.map(str::to_owned),
            guards: self.guards(&keys, on_error, limits, address(index + 1))?,
            step: None,
            is_stateful: false,
            on_error,
            next: address(index + 1),
            inner_stages: 0,
            reads: Vec::new(),
        };
        self.printed.step(&keys, if same_name(name, written) { name } else { written }, &stage.id, outer.depth)?;
        let mut reads = ReadsBuilder::default();
        reads.extend(stage.guards.iter().flat_map(|guard| guard.test.reads()));
        let test = |reads: &mut ReadsBuilder| {
            condition(keys.required("condition"), limits).inspect(|test| reads.extend(test.reads()))
        };
        match (&resolved, name) {
            (Kind::Plugin(plugin), _) => {
                configure(&mut stage, &mut reads, plugin, &keys, kind, Scope { limits, ..outer })?;
            }
            (_, "set") => stage.step = Some(set_step(assignments(&keys, kind, limits, &mut reads)?)),
            (_, "drop") => stage.guards.push(Guard {
                test: Test::IsNotTrue(test(&mut reads)?),
                otherwise: Otherwise::Skip("dropped".to_owned()),
            }),
            _ => {
                let test = Test::IsTrue(test(&mut reads)?);
                stage.reads = reads.finish();
                return self.add_if(stage, test, &keys, Scope { on_error, limits, depth: outer.depth + 1 });
            }
        }
        stage.reads = reads.finish();
        self.stages.push(stage);
        Ok(())
    }

    /// Lays out the test, then `then`, then `else`; whatever leaves `then` jumps over `else`.
    fn add_if(&mut self, stage: StagePlan, test: Test, keys: &Keys, scope: Scope) -> Result<(), LoadError> {
        let index = self.stages.len();
        self.stages.push(stage);
        let outside: HashSet<_> = self.entries.addresses.keys().cloned().collect();
        self.add_branch(keys, "then", scope)?;
        self.upstream.update("else\n");
        let otherwise = self.stages.len();
        let in_then: Vec<_> = self.entries.addresses.keys().filter(|id| !outside.contains(*id)).cloned().collect();
        self.add_branch(keys, "else", scope)?;
        self.upstream.update("end\n");

        let end = address(self.stages.len());
        self.stages[index].inner_stages = self.stages.len() - index - 1;
        let skip_else = |to: &mut Address| *to = if *to == address(otherwise) { end } else { *to };
        for stage in &mut self.stages[index..otherwise] {
            skip_else(&mut stage.next);
            stage.guards.iter_mut().filter_map(Guard::target).for_each(skip_else);
        }
        self.entries
            .addresses
            .iter_mut()
            .filter(|(id, _)| in_then.contains(id))
            .for_each(|(_, entry)| skip_else(entry));
        let guards = &mut self.stages[index].guards;
        guards.iter_mut().filter_map(Guard::target).for_each(|past_filter| *past_filter = end);
        guards.push(Guard { test, otherwise: Otherwise::GoTo(address(otherwise)) });
        Ok(())
    }

    fn add_branch(&mut self, keys: &Keys, name: &str, scope: Scope) -> Result<(), LoadError> {
        let Some(Entry { value, schema, .. }) = keys.non_null(name) else {
            return Ok(());
        };
        self.printed.branch(name, scope.depth);
        self.add_all(options::structured(value, schema)?.items(), scope)
    }

    fn guards(
        &self,
        keys: &Keys,
        on_error: OnError,
        limits: Limits,
        past_step: Address,
    ) -> Result<Vec<Guard>, LoadError> {
        let list = |name: &str| match keys.non_null(name) {
            Some(entry) => options::structured(entry.value, entry.schema).map(|list| list.items().to_vec()),
            None => Ok(Vec::new()),
        };
        let mut guards = Vec::new();
        if let Some(filter) = keys.get("filter") {
            guards
                .push(Guard { test: Test::IsTrue(condition(filter, limits)?), otherwise: Otherwise::GoTo(past_step) });
        }
        for path in list("required_fields")? {
            let reason = format!("the required field `{}` is missing or null", path.text()?);
            guards.push(Guard {
                test: Test::Has(path.parse(str::parse)?),
                otherwise: Otherwise::Fail(self.pipeline_on_error, reason),
            });
        }
        for test in list("preconditions")? {
            let reason = format!("the precondition `{}` is not true", test.text()?);
            guards.push(Guard {
                test: Test::IsTrue(condition(&test, limits)?),
                otherwise: Otherwise::Fail(on_error, reason),
            });
        }
        Ok(guards)
    }

    fn claim_id(&mut self, explicit: Option<&Node>, kind: &str, behaviour: &str) -> Result<Arc<str>, LoadError> {
        let is_taken = |id: &str| id == INPUT_STEP || self.entries.addresses.contains_key(id);
        let id: Arc<str> = match explicit {
            Some(node) if node.text()? == INPUT_STEP => {
                return Err(node.error("the id `input` is kept for failures of the input itself"));
            }
            Some(node) if is_taken(node.text()?) => {
                return Err(node.error(format!("another step already has the id `{}`", node.text()?)));
            }
            Some(node) => node.text()?.into(),
            None => {
                let mut numbered = [kind.to_owned()].into_iter().chain((2..).map(|number| format!("{kind}-{number}")));
                numbered.find(|id| !is_taken(id) && !self.reserved_ids.contains(id)).unwrap_or_default().into()
            }
        };
        self.entries.addresses.insert(id.clone(), address(self.stages.len()));
        if explicit.is_none() {
            let hash = hex::encode(&Sha256::digest(behaviour)[..4]);
            self.entries.numberings.entry(kind.to_owned()).or_default().insert(id.to_string(), hash);
            self.entries.upstreams.insert(id.to_string(), hex::encode(&self.upstream.clone().finalize()[..4]));
        }
        self.upstream.update(format!("{kind} {behaviour}\n"));
        Ok(id)
    }
}

/// The settings that tell a step from others of its type, in one order however they were written.
fn behaviour(keys: &Keys) -> Result<String, LoadError> {
    let counts = |entry: &Entry| entry.schema["x-steps"] != true && (entry.name == "filter" || !is_setting(entry.name));
    let mut entries: Vec<_> = keys.entries.iter().copied().filter(counts).collect();
    // Changing a policy is the usual way to mend a step.
    entries.retain(|entry| !entry.name.starts_with("on_"));
    entries.sort_by_key(|entry| entry.name);
    options::object(entries)
}

fn configure(
    stage: &mut StagePlan,
    reads: &mut ReadsBuilder,
    plugin: &Plugin,
    keys: &Keys,
    kind: &Node,
    scope: Scope,
) -> Result<(), LoadError> {
    let filter = keys.non_null("filter");
    if plugin.description.every_record && (filter.is_some() || scope.depth > 0) {
        let (place, what) = filter.map_or((kind, "sit inside an `if`"), |entry| (entry.key, "take a `filter`"));
        let error = place.error(format!("`{}` runs on every record, so it cannot {what}", plugin.name));
        return Err(error.help("put an `if` or a `drop` after it, or use `split-record`, which can"));
    }
    let options = options::object(keys.entries.iter().copied().filter(|entry| !is_setting(entry.name)))?;
    reads.add_options(&serde_json::from_str(&options).unwrap_or_default(), &plugin.schema);
    let (factory, is_stateful) = plugin.configure(&stage.id, options, scope.limits).map_err(|refusal| {
        refusal.path.and_then(|path| options::locate(keys, &path)).unwrap_or(kind).error(refusal.message)
    })?;
    (stage.step, stage.is_stateful) = (Some(factory), is_stateful);
    Ok(())
}

fn address(index: usize) -> Address {
    Address(index as u32)
}
