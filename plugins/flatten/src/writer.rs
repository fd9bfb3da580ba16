//! Writes a flat object. It first assumes that all keys differ, and takes more care only if they may not.

use unspool_sdk::{Buffer, Key, KeyIndex, KeySet, Kind, Node, Result, Value, bail};

pub struct Style<'a> {
    pub separator: &'a str,
    pub prefix: Option<&'a str>,
    /// How many to take away.
    pub levels: usize,
    pub opens_arrays: bool,
}

#[derive(Default)]
pub struct Writer {
    /// Escaped, as `prefix` is.
    separator: Buffer,
    prefix: Option<Buffer>,
    levels: usize,
    opens_arrays: bool,
    /// A name splits into its keys in only one way if none of them has this byte.
    separator_start: u8,
    /// Whether not even that is enough: the separator is empty, or could be part of a position.
    is_ambiguous: bool,
    /// A quote, and the keys down to the value at hand, each with a separator after it.
    name: Buffer,
    keys: KeySet,
    objects: usize,
    skips_duplicates: bool,
    /// Whether different keys may have been joined into one name.
    may_clash: bool,
    flat: Buffer,
    leaves: Vec<Leaf>,
}

/// A value that was copied as it is.
#[derive(Clone, Copy)]
pub struct Leaf {
    /// Where its text is in memory, which tells where in the record.
    pub address: usize,
    /// Whether a container in its place would have been copied too.
    pub is_at_limit: bool,
}

fn escaped(text: &str) -> Buffer {
    let (quoted, mut inside) = (Buffer::of(text), Buffer::default());
    inside.extend(&quoted.bytes()[1..quoted.len() - 1]);
    inside
}

/// Whether `value` gives way to its parts.
#[inline(always)]
fn opens(value: Value, opens_arrays: bool) -> bool {
    (value.kind() == Kind::Object || value.kind() == Kind::Array && opens_arrays) && !value.is_empty()
}

impl Writer {
    pub fn new(style: &Style) -> Self {
        Self {
            separator: escaped(style.separator),
            prefix: style.prefix.map(escaped),
            levels: style.levels,
            opens_arrays: style.opens_arrays,
            separator_start: style.separator.bytes().next().unwrap_or_default(),
            is_ambiguous: style.separator.bytes().next().is_none_or(|byte| byte.is_ascii_digit()),
            ..Self::default()
        }
    }

    /// `container` with all its members flattened, or `only` the one with that key; and what each value was.
    pub fn flatten(&mut self, container: Node, only: Option<&str>) -> Result<(Value<'_>, &[Leaf])> {
        self.write(container, only, false);
        if self.keys.may_have_duplicates() {
            self.write(container, only, true);
            self.may_clash = true;
        }
        if self.may_clash
            && let Some(name) = self.first_clash()
        {
            bail!("two values would get one name; it is {name}, so choose another `separator` or `prefix`");
        }
        Ok((self.flat.value(), &self.leaves))
    }

    fn write(&mut self, container: Node, only: Option<&str>, skips_duplicates: bool) {
        (self.objects, self.skips_duplicates, self.may_clash) = (0, skips_duplicates, self.is_ambiguous);
        self.keys.clear();
        self.leaves.clear();
        self.name.clear();
        self.name.push(b'"');
        self.flat.clear();
        self.flat.push(b'{');
        if let Some(only) = only {
            self.each_child(container, 0, |this, key, _, child| match key {
                Some(key) if *key.bytes() == *only.as_bytes() => this.write_field(key, child),
                _ => this.write_child(key, 0, child, 0),
            });
        } else {
            self.prefix.iter().for_each(|prefix| self.name.append(prefix));
            self.write_children(container, 0, self.levels);
        }
        self.flat.close(b'}');
    }

    fn write_field(&mut self, key: Key, field: Node) {
        let Some(prefix) = &self.prefix else { return self.write_child(Some(key), 0, field, self.levels) };
        // Keys that are lifted as they are join those of the parent, which is object 0.
        self.may_clash |= !prefix.is_empty() || field.value().kind() == Kind::Array;
        self.name.append(prefix);
        self.write_children(field, 0, self.levels - 1);
        self.name.truncate(1);
    }

    fn write_children(&mut self, container: Node, object: usize, levels: usize) {
        self.each_child(
            container,
            object,
            #[inline(always)]
            |this, key, index, child| this.write_child(key, index, child, levels),
        );
    }

    #[inline(always)]
    fn each_child(&mut self, container: Node, object: usize, visit: impl Fn(&mut Self, Option<Key>, usize, Node)) {
        if self.skips_duplicates || container.value().kind() == Kind::Array {
            return self.each_distinct_child(container, &visit);
        }
        for (key, child) in container.members() {
            self.keys.add(object, key);
            self.may_clash |= key.contains(self.separator_start);
            visit(self, Some(key), 0, child);
        }
    }

    /// Out of line, so that the usual loop keeps its registers.
    #[inline(never)]
    fn each_distinct_child(&mut self, container: Node, visit: &impl Fn(&mut Self, Option<Key>, usize, Node)) {
        let visit = |(index, (key, child))| visit(self, key, index, child);
        match container.value().kind() {
            Kind::Array => container.children().enumerate().for_each(visit),
            _ => container.distinct_children().into_iter().enumerate().for_each(visit),
        }
    }

    #[inline(always)]
    fn write_child(&mut self, key: Option<Key>, index: usize, child: Node, levels: usize) {
        let value = child.value();
        if levels > 0 && opens(value, self.opens_arrays) {
            let outer_len = self.name.len();
            match key {
                Some(key) => key.write_unquoted(&mut self.name),
                None => self.name.write(index),
            }
            self.name.append(&self.separator);
            self.objects += 1;
            self.write_children(child, self.objects, levels - 1);
            self.name.truncate(outer_len);
        } else {
            self.leaves.push(Leaf { address: value.bytes().as_ptr().addr(), is_at_limit: levels == 0 });
            self.flat.append(&self.name);
            if let Some(key) = key {
                key.finish_member(value, &mut self.flat);
            } else {
                self.flat.write(index);
                self.flat.extend(b"\":");
                self.flat.write(value);
            }
            self.flat.push(b',');
        }
    }

    fn first_clash(&mut self) -> Option<Key<'_>> {
        let (flat, mut index) = (self.flat.value(), KeyIndex::default());
        self.keys.clear();
        flat.members().for_each(|member| self.keys.add(0, member.key()));
        if !self.keys.may_have_duplicates() {
            return None;
        }
        index.build(flat);
        flat.members().find(|&member| index.is_shadowed(flat, member)).map(|member| member.key())
    }
}
