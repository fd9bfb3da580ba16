//! The rules of `docs/architecture.md` on what may import what.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use syn::visit::Visit;
use syn::{Item, UseTree, Visibility};
use walkdir::WalkDir;

use crate::support::repository;

type Name = Vec<String>;

/// The paths that one file mentions, less those in its tests.
#[derive(Default)]
struct Mentions {
    used: Vec<Name>,
    /// By the name that it gives them. A re-export only passes a name on, so it is no import.
    exported: BTreeMap<String, Name>,
}

fn leaves(tree: &UseTree, prefix: &[String]) -> Vec<Name> {
    let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => leaves(&path.tree, &with(&path.ident)),
        UseTree::Name(leaf) => vec![with(&leaf.ident)],
        UseTree::Rename(leaf) => vec![with(&leaf.ident)],
        UseTree::Glob(_) => vec![prefix.to_vec()],
        UseTree::Group(group) => group.items.iter().flat_map(|item| leaves(item, prefix)).collect(),
    }
}

impl Visit<'_> for Mentions {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(module) if module.ident == "tests" => {}
            Item::Use(import) if matches!(import.vis, Visibility::Inherited) => {
                self.used.extend(leaves(&import.tree, &[]))
            }
            Item::Use(export) => {
                self.exported
                    .extend(leaves(&export.tree, &[]).into_iter().map(|name| (name.last().unwrap().clone(), name)));
            }
            other => syn::visit::visit_item(self, other),
        }
    }

    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.used.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }
}

/// The module that defines `name`, as written in the module `from`.
fn definer(modules: &BTreeMap<Name, Mentions>, from: &Name, name: &Name) -> Name {
    let mut here = from.clone();
    for segment in name {
        let child = [&here[..], std::slice::from_ref(segment)].concat();
        match segment.as_str() {
            "crate" => here.clear(),
            "super" => drop(here.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => here = child,
            _ => match modules[&here].exported.get(segment) {
                Some(original) => return definer(modules, &here, original),
                None => break,
            },
        }
    }
    here
}

#[test]
fn no_files_import_each_other() {
    for source in
        ["host/src", "host/editor/src", "host/engine/src", "host/python/src", "host/serve/src", "plugin-sdk/src"]
    {
        let (root, mut modules) = (repository().join(source), BTreeMap::new());
        for file in
            WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file())
        {
            let relative = file.strip_prefix(&root).unwrap().with_extension("");
            let name = relative
                .iter()
                .map(|part| part.to_string_lossy().into_owned())
                .filter(|part| part != "mod" && part != "lib");
            if file.extension().unwrap() == "rs" {
                let mut mentions = Mentions::default();
                mentions.visit_file(&syn::parse_file(&fs::read_to_string(&file).unwrap()).unwrap());
                modules.insert(name.collect::<Name>(), mentions);
            }
        }
        let mut imports: BTreeMap<&Name, BTreeSet<Name>> = (modules.iter())
            .map(|(from, mentions)| {
                (from, mentions.used.iter().map(|name| definer(&modules, from, name)).filter(|to| to != from).collect())
            })
            .collect();
        assert!(imports.values().map(BTreeSet::len).sum::<usize>() > modules.len(), "{source} was not read");
        // What is left once every file at either end of a chain is taken away lies on a circle.
        while let Some(&end) = imports.keys().find(|&&file| {
            !imports[file].iter().any(|to| imports.contains_key(to)) || !imports.values().any(|to| to.contains(file))
        }) {
            imports.remove(end);
        }
        let describe = |(from, to): (&&Name, &BTreeSet<Name>)| {
            let to: Vec<_> = to.iter().filter(|to| imports.contains_key(to)).map(|to| to.join("/")).collect();
            format!("\n{} imports {}", from.join("/"), to.join(", "))
        };
        assert!(imports.is_empty(), "in {source}:{}", imports.iter().map(describe).collect::<String>());
    }
}

#[test]
fn the_library_needs_no_terminal_server_or_templates() {
    let arguments =
        ["tree", "--offline", "--package=unspool", "--no-default-features", "--edges=normal", "--prefix=none"];
    let tree = Command::new(env!("CARGO")).args(arguments).current_dir(repository()).output().unwrap();
    let tree = String::from_utf8(tree.stdout).unwrap();
    let crates: BTreeSet<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(crates.contains("unspool-engine") && crates.contains("wasmtime"), "{tree}");
    for name in
        ["clap", "indicatif", "anstream", "tracing-subscriber", "signal-hook", "hyper", "async-nats", "include_dir"]
    {
        assert!(!crates.contains(name), "{name}");
    }
}
