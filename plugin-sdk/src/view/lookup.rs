//! Finding places in a value by path.

use super::{Kind, Member, Value};
use crate::scan::{HEAD, Needle, find_item_ends, find_keys, seek_key, spot_key};
use crate::{Path, Result, Segment, bail};

/// How far a path leads into a record: to a value, or to where one would be written.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// The last value on the way that exists.
    pub(crate) reached: Value<'a>,
    /// How many segments of the path lie beyond it.
    pub(crate) missing: usize,
}

impl<'a> Place<'a> {
    /// The value there, if the whole path exists.
    #[inline(always)]
    pub fn value(self) -> Option<Value<'a>> {
        (self.missing == 0).then_some(self.reached)
    }
}

impl Kind {
    /// `value`, which was found at `path`, unless it is null. Fails if it is of another kind.
    #[inline(always)]
    pub fn require<'a>(self, value: Option<Value<'a>>, path: &Path) -> Result<Option<Value<'a>>> {
        match value.filter(|value| !value.is_null()) {
            Some(other) if other.kind() != self => bail!("`{path}` is {}, not {self}", other.kind()),
            found => Ok(found),
        }
    }
}

impl<'a> Value<'a> {
    /// The value at `path`. A key matches however it is escaped; of duplicates the last counts.
    #[inline(always)]
    pub fn get(self, path: &Path) -> Option<Self> {
        if path.is_root() { Some(self) } else { self.locate([path])[0].value() }
    }

    /// The value at `path`, unless it is null.
    #[inline(always)]
    pub fn get_non_null(self, path: &Path) -> Option<Self> {
        self.get(path).filter(|value| !value.is_null())
    }

    /// Follows several paths with one scan of the record's top level.
    #[inline(always)]
    pub fn locate<const N: usize>(self, paths: [&Path; N]) -> [Place<'a>; N] {
        let children = self.children(std::array::from_fn::<_, N, _>(|which| paths[which].segments().first()));
        std::array::from_fn(
            #[inline(always)]
            |which| {
                let segments = paths[which].segments();
                let (mut reached, mut missing) = (self, segments.len());
                let mut next = children[which];
                while let Some(child) = next {
                    (reached, missing) = (child, missing - 1);
                    next = if missing == 0 { None } else { child.child(&segments[segments.len() - missing]) };
                }
                Place { reached, missing }
            },
        )
    }

    /// The member or item that one segment of a path names.
    #[inline(always)]
    pub fn child(self, segment: &Segment) -> Option<Self> {
        self.children([Some(segment)])[0]
    }

    #[inline(never)]
    fn children<const N: usize>(self, segments: [Option<&Segment>; N]) -> [Option<Self>; N] {
        let mut children = [None; N];
        let needles = std::array::from_fn::<_, N, _>(|which| segments[which].map_or(&Needle::NONE, Segment::needle));
        let found = if self.kind() == Kind::Object { find_keys(self.0.onward(), needles) } else { None };
        for which in 0..N {
            let Some(segment) = segments[which] else { continue };
            children[which] = match (&found, segment.plain_label()) {
                (Some(found), Some(_)) if found[which].is_empty() => None,
                (Some(found), Some(label))
                    if label.len() <= HEAD || self.bytes()[found[which].start..].starts_with(label) =>
                {
                    Some(Self(self.0.slice(found[which].start + label.len()..found[which].end)))
                }
                _ => self.child_by_walking(segment),
            };
        }
        children
    }

    /// Finds the array at `path`, and in `ends` where its items end, scanning each byte once. Gives up on
    /// anything unusual, such as a duplicate key, as well as when there is no array.
    #[inline]
    pub(crate) fn sweep_to_array(self, path: &Path, ends: &mut Vec<u32>) -> Option<Self> {
        let (text, mut start) = (self.0.onward(), 0);
        for segment in path.segments() {
            let label = segment.plain_label().filter(|_| text[start] == b'{')?;
            let member = match start {
                0 => spot_key(text, self.0.len(), segment.needle())?,
                _ => seek_key(text, start + 1, segment.needle())?.ok()?,
            };
            start = (label.len() <= HEAD || text[member..].starts_with(label)).then_some(member + label.len())?;
        }
        let end = if text[start] == b'[' { find_item_ends(text, start, ends)? } else { return None };
        // The rest of each object on the way out could hold its key again, and only the record's own end
        // shows that the first key was spotted at its top level.
        let mut at = end;
        for segment in path.segments().iter().rev() {
            at = 1 + if text[at] == b',' { seek_key(text, at + 1, segment.needle())?.err()? } else { at };
        }
        (at == self.0.len()).then(|| Self(self.0.slice(start..end)))
    }

    #[inline(never)]
    fn child_by_walking(self, segment: &Segment) -> Option<Self> {
        match self.kind() {
            Kind::Object => self.members().filter(|member| member.is_named(segment)).last().map(Member::value),
            _ => self.items().nth(segment.index()?),
        }
    }
}
