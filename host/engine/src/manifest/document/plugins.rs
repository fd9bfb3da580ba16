//! The entries of `plugins` as they are written, and the edit that pins one.

use serde_json::json;

use super::edit::Edit;
use super::fragment::Fragment;
use super::lines::{column, lines_end};
use super::text::{Document, EditError, Key};
use crate::manifest::keys::{peek, properties};
use crate::manifest::node::Node;
use crate::manifest::read::is_only_steps;
use crate::manifest::schema::SCHEMA;
use crate::registry::Pinned;
use crate::suggestion::same_name;

/// One entry of `plugins`, whatever errors it has.
#[non_exhaustive]
pub struct PluginEntry {
    /// Its key.
    pub name: String,
    /// Its reference, unless it is a file.
    pub oci: Option<String>,
    /// Its pin.
    pub sha256: Option<String>,
}

impl Document {
    /// Whether it starts with any key of a manifest or a step, as a data file that was named by mistake does not.
    pub fn is_manifest(&self) -> bool {
        let keys = properties(&SCHEMA["manifest"]).map(|(name, _)| name).chain(["functions", "type", "function"]);
        self.root.items().first().is_none_or(|first| peek(first, &Vec::from_iter(keys)).is_some())
    }

    /// In the order of the text.
    pub fn plugins(&self) -> Vec<PluginEntry> {
        let entry = |(key, value): &(Node, Node)| {
            let text = |name| peek(value, &[name]).filter(|node| !node.is_null())?.as_text().map(str::to_owned);
            Some(PluginEntry { name: key.as_text()?.to_owned(), oci: text("oci"), sha256: text("sha256") })
        };
        let entries = self.plugins_entry().and_then(|(_, plugins)| plugins.entries().ok());
        entries.unwrap_or_default().iter().filter_map(entry).collect()
    }

    /// The entry that steps of this type use.
    pub fn plugin(&self, name: &str) -> Option<PluginEntry> {
        self.plugins().into_iter().find(|entry| same_name(&entry.name, name))
    }

    /// Makes `name` stand for `pinned`, in place of anything that it stood for. Changes nothing if it fails.
    pub fn pin(&mut self, name: &str, pinned: &Pinned) -> Result<(), EditError> {
        let (oci, sha256) = (json!(pinned.reference().to_string()), json!(pinned.sha256()));
        let whole = json!({ "oci": oci, "sha256": sha256 });
        let changes = match self.plugins_entry() {
            None => vec![(vec!["plugins"], json!({ name: whole }))],
            Some((section, plugins)) if plugins.is_null() => vec![(vec![section], json!({ name: whole }))],
            Some((section, plugins)) => match entry(plugins, name) {
                Some((name, old)) if let Some((key, _)) = entry(old, "oci") => {
                    let pin = entry(old, "sha256").map_or("sha256", |(key, _)| key);
                    vec![(vec![section, name, key], oci), (vec![section, name, pin], sha256)]
                }
                old => vec![(vec![section, old.map_or(name, |(name, _)| name)], whole)],
            },
        };
        let mut next = self.clone();
        for (path, value) in changes {
            let path = path.into_iter().map(|name| Key::Name(name.to_owned())).collect();
            next.apply(&Edit::Set { path, value: Some(value.into()) })?;
        }
        if self.plugins().is_empty() {
            next.unfold_plugins()?;
        }
        *self = next;
        Ok(())
    }

    /// Gives the only plugin a line of its own, so that later ones get one too and a moved pin is a small diff.
    fn unfold_plugins(&mut self) -> Result<(), EditError> {
        let (section, plugins) = self.plugins_entry().ok_or(EditError::NotFound)?;
        let route = self.route(&[Key::Name(section.to_owned())]).ok_or(EditError::NotFound)?;
        let (Some((map, position)), Ok([(name, plugin)])) = (self.block_entry(&route), plugins.entries()) else {
            return Ok(());
        };
        let entry = &map.parts[position];
        let (below, indent) = (lines_end(&self.text, &entry.range), column(&self.text, entry.range.start) + 2);
        let line = Fragment::new(&map, Some(name), plugin).in_block(indent);
        self.splice(vec![(entry.lead_end..entry.range.end, String::new()), (below..below, line)], &route, |_| {})
    }

    fn plugins_entry(&self) -> Option<(&str, &Node)> {
        entry(&self.root, "plugins").filter(|_| !is_only_steps(&self.root))
    }
}

/// With its key as that is written.
fn entry<'a>(map: &'a Node, name: &str) -> Option<(&'a str, &'a Node)> {
    let mut entries = map.entries().ok()?.iter().filter_map(|(key, value)| Some((key.as_text()?, value)));
    entries.find(|(key, _)| same_name(key, name))
}
