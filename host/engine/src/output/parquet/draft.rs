//! The row groups so far.
//!
//! Most tables have all their types from the first row group on, so a file that no one sees yet is written at once.
//! Otherwise the pages wait in a temporary file, and are given the last types at the end.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::file::writer::SerializedFileWriter;

use super::row_group::{FileSchema, RowGroup};
use super::spool::Spool;
use crate::output::format::SpoolFolder;
use crate::output::in_order::in_order;

type FileWriter = SerializedFileWriter<BufWriter<File>>;

pub struct Draft {
    file: File,
    folder: SpoolFolder,
    place: PagePlace,
    /// Each with where its pages are.
    groups: Vec<(RowGroup, Range<u64>)>,
}

enum PagePlace {
    /// The output's own file, while all row groups have one schema. The writer comes with the first.
    Output(Option<Box<FileWriter>>),
    Spool(Spool),
}

impl Draft {
    pub fn new(file: File, is_private: bool, folder: SpoolFolder) -> io::Result<Self> {
        let place = if is_private { PagePlace::Output(None) } else { PagePlace::Spool(Spool::new(folder.clone())?) };
        Ok(Self { file, folder, place, groups: Vec::new() })
    }

    pub fn add(&mut self, group: RowGroup, pages: &Bytes) -> io::Result<()> {
        self.prepare_for(group.schema())?;
        let range = match &mut self.place {
            PagePlace::Output(writer) => {
                let writer = writer.as_mut().expect("it is prepared");
                let start = writer.bytes_written() as u64;
                group.write(pages, writer)?;
                start..start + pages.len() as u64
            }
            PagePlace::Spool(spool) => spool.append(pages)?,
        };
        self.groups.push((group, range));
        Ok(())
    }

    /// Starts the file under `schema`, or moves the pages to a spool if it was started under another.
    fn prepare_for(&mut self, schema: &Arc<FileSchema>) -> io::Result<()> {
        match &mut self.place {
            PagePlace::Output(writer @ None) => *writer = Some(start(&self.file, schema)?.into()),
            PagePlace::Output(Some(writer)) if !Arc::ptr_eq(self.groups[0].0.schema(), schema) => {
                writer.flush()?;
                self.place = PagePlace::Spool(Spool::copy_of(&self.file, self.folder.clone())?);
                self.file.set_len(0)?;
                self.file.rewind()?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Completes the file under the `last` schema. Returns how many of its strings had half a surrogate pair.
    pub fn finish(&mut self, last: &Arc<FileSchema>, remainders: &Spool, threads: NonZeroUsize) -> io::Result<u64> {
        self.prepare_for(last)?;
        let (groups, mut lone_surrogates) = (std::mem::take(&mut self.groups), 0);
        let writer = match std::mem::replace(&mut self.place, PagePlace::Output(None)) {
            PagePlace::Output(writer) => {
                lone_surrogates = groups.iter().map(|(group, _)| group.lone_surrogates()).sum();
                *writer.expect("it is prepared")
            }
            PagePlace::Spool(spool) => {
                let mut writer = start(&self.file, last)?;
                let retype = |(group, range): (RowGroup, _)| group.retype(spool.read(&range)?.into(), last, remainders);
                in_order(groups, threads, retype, |(group, pages)| {
                    lone_surrogates += group.lone_surrogates();
                    group.write(&pages, &mut writer)
                })?;
                writer
            }
        };
        writer.into_inner()?.flush()?;
        Ok(lone_surrogates)
    }
}

fn start(file: &File, schema: &FileSchema) -> io::Result<FileWriter> {
    let output = BufWriter::with_capacity(256 << 10, file.try_clone()?);
    Ok(SerializedFileWriter::new(output, schema.parquet.root_schema_ptr(), Arc::default())?)
}
