//! One record per node of a tree, parents first.

mod names;

use names::Names;
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{
    Draft, Error, Key, Kind, Node, Outline, Output, Path, Processor, Result, Segment, Value, bail, json,
};

const DEFAULT_MAX_DEPTH: usize = 256;

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// In each node, a list of its children or an object whose values they are. Absent, null or empty in a leaf.
    /// The record is the root, and each node comes out without this field.
    #[schemars(extend("x-aliases" = ["field"]))]
    children: Path,
    /// Gets the depth; the root's is 0.
    #[schemars(extend("x-writes" = true))]
    depth_field: Option<Path>,
    /// In each node, its name for `path_field`. The child of an object is named by its key.
    #[schemars(extend("x-optional" = true))]
    name: Option<Path>,
    /// Gets the list of names from the root down to this node, with null for one that has none.
    #[schemars(extend("x-writes" = true))]
    path_field: Option<Path>,
    /// A tree with a node deeper than this fails its record.
    #[schemars(extend("default" = DEFAULT_MAX_DEPTH))]
    max_depth: Option<usize>,
}

struct TreeUnroll {
    options: Options,
    outline: Outline,
    draft: Draft,
    names: Names,
    dropped_keys: String,
}

struct Visit<'a> {
    node: Node<'a>,
    key: Option<Key<'a>>,
    depth: usize,
    has_children_field: bool,
}

impl Processor for TreeUnroll {
    type Options = Options;

    fn new(options: Options) -> Result<Self> {
        if options.children.is_root() {
            return Err(Error::option(
                "children",
                "`.` is the node itself; `unnest` with `recursive` takes lists of lists",
            ));
        }
        for (name, field) in [("depth_field", &options.depth_field), ("path_field", &options.path_field)] {
            if field.as_ref().is_some_and(Path::is_root) {
                return Err(Error::option(name, "`.` would overwrite the node; give it a field of its own"));
            }
        }
        if let (Some(depth), Some(path)) = (&options.depth_field, &options.path_field)
            && (depth.contains(path) || path.contains(depth))
        {
            return Err(Error::option("path_field", "the path and the depth each need a field of their own"));
        }
        Ok(Self {
            outline: Outline::default(),
            draft: Draft::default(),
            names: Names::new(),
            dropped_keys: format!("dropped the keys of `{}`, which `path_field` would keep", options.children),
            options,
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let Self { options, outline, draft, names, dropped_keys } = self;
        let Options { children, depth_field, name, path_field, .. } = &*options;
        // The whole tree is checked first, because long output cannot be taken back.
        let mut visits = Vec::with_capacity(32);
        options.collect(outline.of(record), None, 0, &mut visits)?;
        if path_field.is_none() && visits.iter().any(|visit| visit.key.is_some()) {
            out.note(dropped_keys);
        }
        for Visit { node, key, depth, has_children_field } in visits {
            if path_field.is_some() {
                match key {
                    Some(key) => names.set(depth, key),
                    None => names.set(depth, name.as_ref().and_then(|name| node.get(name)).map(Node::value)),
                }
            }
            let own = json::from_fn(|out| match has_children_field {
                true => out.write(node.without(children)),
                false => out.write(node.value()),
            });
            if let Some((depth_key, path_key)) = new_key(node, depth_field).zip(new_key(node, path_field)) {
                out.emit(json::from_fn(|out| {
                    out.write(own);
                    depth_key.into_iter().for_each(|key| out.add_member(key, depth));
                    path_key.into_iter().for_each(|key| out.add_member(key, &*names));
                }));
                continue;
            }
            draft.load(own);
            if let Some(depth_field) = depth_field {
                out.set_extra(draft, depth_field, depth)?;
            }
            out.emit_with(draft.value(), path_field.as_ref(), &*names)?;
        }
        Ok(())
    }
}

/// The key to add to `node` for an optional `field`; `None` if writing it takes more than that.
#[inline(always)]
fn new_key<'a>(node: Node, field: &'a Option<Path>) -> Option<Option<&'a Segment>> {
    let Some(field) = field else { return Some(None) };
    let [key] = field.segments() else { return None };
    (key.key().is_some() && node.value().kind() == Kind::Object && node.get(field).is_none()).then_some(Some(key))
}

impl Options {
    /// Adds `node` and all below it, parents first.
    fn collect<'a>(
        &self,
        node: Node<'a>,
        key: Option<Key<'a>>,
        depth: usize,
        visits: &mut Vec<Visit<'a>>,
    ) -> Result<()> {
        let (field, max_depth) = (&self.children, self.max_depth.unwrap_or(DEFAULT_MAX_DEPTH));
        if depth > max_depth {
            bail!("the tree is over {max_depth} deep; raise `max_depth` to allow more");
        }
        let children = node.get(field);
        visits.push(Visit { node, key, depth, has_children_field: children.is_some() });
        let Some(children) = children.filter(|children| !children.value().is_empty()) else { return Ok(()) };
        let mut descend = |(key, child)| self.collect(child, key, depth + 1, visits);
        match children.value().kind() {
            Kind::Null => Ok(()),
            Kind::Array => children.children().try_for_each(&mut descend),
            Kind::Object => children.distinct_children().into_iter().try_for_each(descend),
            other => bail!("`{field}` is {other}, not an array or an object; the node is at depth {depth}"),
        }
    }
}

unspool_sdk::export!(TreeUnroll);
