//! Walks down to the arrays of a `field` that has wildcards. A record is put together only for an array that makes
//! output, and only from what is kept, so the time does not grow with the width of the parents times their items.

use unspool_sdk::{Buffer, Fanout, Json, Keep, Output, Path, Pattern, Result, Selector, Slot, Value, json};

use crate::emitter::Emitter;
use crate::field::Array;
use crate::policy::{Action, Policies, Policy};

pub struct Nested {
    levels: Vec<Level>,
    /// Finds the last array in an item of the one before.
    last: Fanout,
    record: Buffer,
    /// Why the record's first dropped part was dropped, or empty.
    dropped: String,
}

/// An array that is unrolled in place.
struct Level {
    path: Path,
    fanout: Fanout,
    policy: Policy,
    /// What `keep` leaves in the array's place: null, unless `into` has to be written inside it.
    placeholder: Value<'static>,
}

/// The place of a value in the record: a slot in an item, which has such a place itself.
#[derive(Clone, Copy)]
struct Frame<'a> {
    outer: Option<&'a Frame<'a>>,
    whole: Slot<'a>,
    /// The same among no fewer fields than are kept.
    kept: Slot<'a>,
}

struct Walk<'a, 'out> {
    last: &'a mut Fanout,
    policy: &'a Policy,
    emitter: &'a mut Emitter,
    record: &'a mut Buffer,
    dropped: &'a mut String,
    has_output: bool,
    out: &'a mut Output<'out>,
}

impl Nested {
    pub fn new(outer: &[Array], last: &Array, into: &Path, keep: &Keep, policies: Policies) -> Self {
        let mut kept = match keep {
            Keep::Every(all) => Vec::from_iter(all.then(|| Path::root().into())),
            Keep::Only(patterns) => patterns.iter().map(before_arrays).collect(),
        };
        let level = |Array { path, unrolled_path, pattern }: &Array| {
            let passes_arrays = path.segments().iter().any(|segment| segment.index().is_some());
            let way = passes_arrays.then(|| before_arrays(&path.clone().into()));
            let keep = match kept.iter().cloned().chain(way).collect::<Vec<_>>() {
                patterns if path.is_root() || patterns.iter().any(Pattern::is_root) => Keep::Every(true),
                patterns if patterns.is_empty() => Keep::Every(false),
                patterns => Keep::Only(patterns),
            };
            kept = kept.iter().filter_map(|pattern| inside(pattern, path)).collect();
            Level {
                path: path.clone(),
                fanout: Fanout::beside(path, path, &keep),
                policy: Policy::new(policies, pattern),
                placeholder: if unrolled_path.contains(into) { Value::empty_object() } else { Value::null() },
            }
        };
        let levels = outer.iter().map(level).collect();
        let last = Fanout::beside(&last.path, &last.path, &Keep::Every(true));
        Self { levels, last, record: Buffer::default(), dropped: String::new() }
    }

    /// `policy` and `emitter` are those of the last array.
    #[inline(never)]
    pub fn unroll(&mut self, root: Value, policy: &Policy, emitter: &mut Emitter, out: &mut Output) -> Result<()> {
        let Self { levels, last, record, dropped } = self;
        dropped.clear();
        let mut walk = Walk { last, policy, emitter, record, dropped, has_output: false, out };
        walk.visit(levels, root, None)?;
        if !walk.has_output {
            out.skip(dropped);
        } else if !dropped.is_empty() {
            out.note(&format!("left out items in which {dropped}"));
        }
        Ok(())
    }
}

/// `pattern` up to the first array that it may enter. Leaving items out would move those that a position names.
fn before_arrays(pattern: &Pattern) -> Pattern {
    let is_key = |selector: &&Selector| match selector {
        Selector::One(segment) => segment.index().is_none(),
        wildcard => **wildcard == Selector::EveryMember,
    };
    pattern.selectors().iter().take_while(is_key).cloned().collect()
}

/// What is left of `pattern` inside `path`, if it leads there.
fn inside(pattern: &Pattern, path: &Path) -> Option<Pattern> {
    let mut pairs = pattern.selectors().iter().zip(path.segments());
    let leads_there = pairs.all(|(selector, segment)| selector.segment().is_none_or(|own| own == segment));
    leads_there.then(|| pattern.selectors().iter().skip(path.segments().len()).cloned().collect())
}

impl Walk<'_, '_> {
    /// `value` is the record, or an item that `frame` places in it.
    fn visit(&mut self, levels: &mut [Level], value: Value, frame: Option<&Frame>) -> Result<()> {
        let Some((level, deeper)) = levels.split_first_mut() else { return self.visit_last(value, frame) };
        let found = level.fanout.find_array(value);
        match level.policy.decide(found.value, |reason| keep_first(self.dropped, reason))? {
            Action::Unroll(array) => {
                let (kept, mut items) = level.fanout.items(&found)?;
                let frame = Frame { outer: frame, whole: value.around(array), kept };
                items.try_for_each(|item| self.visit(deeper, item, Some(&frame)))
            }
            Action::Wrap(item) => {
                let frame = Frame { outer: frame, whole: value.around(item), kept: level.fanout.slot(&found)? };
                self.visit(deeper, item, Some(&frame))
            }
            Action::Keep => {
                let kept = Buffer::of(value.slot(&level.path)?.with(level.placeholder));
                self.finish(Action::Keep, kept.value(), frame)
            }
            other => self.finish(other, value, frame),
        }
    }

    fn visit_last(&mut self, value: Value, frame: Option<&Frame>) -> Result<()> {
        let found = self.last.find_array(value);
        let action = self.policy.decide(found.value, |reason| keep_first(self.dropped, reason))?;
        let Action::Unroll(_) = action else { return self.finish(action, value, frame) };
        // The items are found already, so the parent is put together without them.
        let (slot, items) = self.last.items(&found)?;
        let frame = Frame { outer: frame, whole: slot, kept: slot };
        let parent = self.record.load(framed(Some(&frame), |frame| &frame.kept, Value::null()));
        self.has_output = true;
        self.emitter.emit_items(&self.emitter.fanout.find(parent), items, self.out)
    }

    fn finish(&mut self, action: Action, value: Value, frame: Option<&Frame>) -> Result<()> {
        self.has_output |= !matches!(action, Action::Drop);
        match action {
            Action::Drop => {}
            Action::Pass => self.out.emit(framed(frame, |frame| &frame.whole, value)),
            _ => {
                let found = self.emitter.fanout.find(self.record.load(framed(frame, |frame| &frame.kept, value)));
                self.emitter.emit(&found, action, self.out)?;
            }
        }
        Ok(())
    }
}

fn keep_first(first: &mut String, reason: &str) {
    if first.is_empty() {
        first.push_str(reason);
    }
}

type Side = for<'a> fn(&'a Frame<'a>) -> &'a Slot<'a>;

/// The record, with `value` in the place of `frame`.
fn framed(frame: Option<&Frame>, side: Side, value: Value) -> impl Json {
    fn write(frame: Option<&Frame>, side: Side, inner: &dyn Fn(&mut Buffer), out: &mut Buffer) {
        match frame {
            None => inner(out),
            Some(frame) => write(frame.outer, side, &|out| out.write(side(frame).with(json::from_fn(inner))), out),
        }
    }
    json::from_fn(move |out| write(frame, side, &|out| out.write(value), out))
}
