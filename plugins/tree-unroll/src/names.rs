//! The names from the root down to the node at hand.

use unspool_sdk::{Buffer, Json};

pub struct Names {
    /// `[`, and each name with a comma after it.
    text: Buffer,
    /// For each depth, where its name starts.
    starts: Vec<usize>,
}

impl Names {
    pub fn new() -> Self {
        let mut text = Buffer::default();
        text.push(b'[');
        Self { starts: vec![text.len()], text }
    }

    /// Forgets the names below `depth`, which is at most one more than the last.
    #[inline]
    pub fn set(&mut self, depth: usize, name: impl Json) {
        self.starts.truncate(depth + 1);
        self.text.truncate(self.starts[depth]);
        self.text.write(name);
        self.text.push(b',');
        self.starts.push(self.text.len());
    }
}

impl Json for &Names {
    #[inline]
    fn write_to(self, out: &mut Buffer) {
        out.append(&self.text);
        out.close(b']');
    }
}
