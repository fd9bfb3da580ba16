//! One record per node of a tree, parents first.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Draft, Error, Key, Kind, Node, Outline, Output, Path, Processor, Result, Value, bail, json};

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
    /// `[`, and each name down to the node at hand with a comma after it.
    names: Buffer,
    /// For each depth, where the name of that depth starts.
    name_starts: Vec<usize>,
    dropped_keys: String,
}

struct Visit<'a> {
    node: Node<'a>,
    key: Option<Key<'a>>,
    depth: usize,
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
        let mut names = Buffer::default();
        names.push(b'[');
        Ok(Self {
            outline: Outline::default(),
            draft: Draft::default(),
            name_starts: vec![names.len()],
            names,
            dropped_keys: format!("dropped the keys of `{}`, which `path_field` would keep", options.children),
            options,
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let Self { options, outline, draft, names, name_starts, dropped_keys } = self;
        // The whole tree is checked first, because long output cannot be taken back.
        let mut visits = Vec::with_capacity(32);
        options.collect(Visit { node: outline.of(record), key: None, depth: 0 }, &mut visits)?;
        if options.path_field.is_none() && visits.iter().any(|visit| visit.key.is_some()) {
            out.note(dropped_keys);
        }
        for Visit { node, key, depth } in visits {
            let own = node.without(&options.children);
            let Some(path_field) = &options.path_field else {
                out.emit_with(own, options.depth_field.as_ref(), depth)?;
                continue;
            };
            name_starts.truncate(depth + 1);
            names.truncate(name_starts[depth]);
            match key {
                Some(key) => names.write(key),
                None => names.write(options.name.as_ref().and_then(|name| node.get(name)).map(Node::value)),
            }
            names.push(b',');
            name_starts.push(names.len());

            draft.load(own);
            if let Some(depth_field) = &options.depth_field {
                out.set_extra(draft, depth_field, depth)?;
            }
            let path = json::from_fn(|out| {
                out.append(names);
                out.close(b']');
            });
            out.emit_with(draft.value(), Some(path_field), path)?;
        }
        Ok(())
    }
}

impl Options {
    /// Adds `visit` and all below it, parents first.
    fn collect<'a>(&self, visit: Visit<'a>, visits: &mut Vec<Visit<'a>>) -> Result<()> {
        let (field, max_depth) = (&self.children, self.max_depth.unwrap_or(DEFAULT_MAX_DEPTH));
        if visit.depth > max_depth {
            bail!("the tree is over {max_depth} deep; raise `max_depth` to allow more");
        }
        let (children, depth) = (visit.node.get(field), visit.depth + 1);
        visits.push(visit);
        let Some(children) = children.filter(|children| !children.value().is_empty()) else { return Ok(()) };
        let mut descend = |(key, node)| self.collect(Visit { node, key, depth }, visits);
        match children.value().kind() {
            Kind::Null => Ok(()),
            Kind::Array => children.children().try_for_each(&mut descend),
            Kind::Object => children.distinct_children().into_iter().try_for_each(descend),
            other => bail!("`{field}` is {other}, not an array or an object; the node is at depth {}", depth - 1),
        }
    }
}

unspool_sdk::export!(TreeUnroll);
