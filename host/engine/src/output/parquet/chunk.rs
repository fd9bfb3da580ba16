//! One column of one row group, in the encoding that suits its values.

use std::io;

use parquet::basic::Encoding;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescPtr;

use super::bits::{pack, width_of};
use super::dictionary::Dictionary;
use super::levels::Levels;
use super::pages::{PageBuffers, Pages};
use super::prefixes::PrefixEncoder;
use super::statistics::TextBounds;
use super::{delta, hybrid, statistics};
use crate::shape::Field;
use crate::table::{Leaf, LeafType, RunReader, Shreds, Strings, Values};

#[derive(Clone)]
pub struct Chunk {
    /// Its offsets count from the start of the row group.
    pub metadata: ColumnChunkMetaData,
    pub lone_surrogates: u64,
}

impl Chunk {
    /// Appends the values that `records` have at `leaf` to the bytes of their row group.
    pub fn write(
        records: &Field<Shreds>,
        leaf: &Leaf,
        column: ColumnDescPtr,
        out: &mut PageBuffers,
    ) -> io::Result<Self> {
        let ((levels, field), nothing) = (Levels::of(records, &leaf.path), Field::default());
        let (field, mut pages) = (field.unwrap_or(&nothing), Pages::new(&levels, out));
        let nulls = (levels.runs.len() - levels.value_count()) as u64;
        let statistics = match Values::of(field, leaf.kind) {
            Values::Bool(truths) => {
                write_truths(&truths, &mut pages)?;
                statistics::of_truths(&truths, nulls)
            }
            Values::Int(numbers) => write_integers(&numbers, nulls, &mut pages)?,
            Values::Double(numbers) => {
                write_fixed(numbers.iter().map(|number| number.to_le_bytes()), &mut pages)?;
                statistics::of_doubles(&numbers, nulls)
            }
            Values::Decimal(numbers) => {
                write_fixed(numbers.iter().map(|number| number.to_be_bytes()), &mut pages)?;
                statistics::of_decimals(&numbers, nulls)
            }
            Values::Text(texts) => write_texts(&texts, nulls, &mut pages)?,
        };
        Ok(Self {
            metadata: pages.metadata(column).set_statistics(statistics).build()?,
            lone_surrogates: if leaf.kind == LeafType::Text { field.detail.lone_surrogates } else { 0 },
        })
    }
}

/// How many entries a dictionary may have after `seen` values.
fn max_entries(seen: usize) -> usize {
    (1 << 12) + seen / 2
}

fn write_truths(truths: &[bool], pages: &mut Pages) -> io::Result<()> {
    let mut bits = truths.iter().map(|&truth| truth.into());
    pages.write_data(Encoding::PLAIN, truths.len() / 8, |count, out| pack(bits.by_ref().take(count), 1, out))
}

fn write_integers(mut numbers: &[i64], nulls: u64, pages: &mut Pages) -> io::Result<Statistics> {
    let statistics = statistics::of_integers(numbers, nulls);
    let spread =
        statistics.min_opt().zip(statistics.max_opt()).map_or(0, |(least, &greatest)| least.abs_diff(greatest));
    // Differences are quicker to write, so an index must take about half the bits of one, or very few.
    let most = 32 + spread.isqrt() as usize;
    match Dictionary::of(numbers.iter().map(|number| (number.to_le_bytes(), 1)), |seen| max_entries(seen).min(most)) {
        Some(dictionary) => write_indexed(&dictionary, pages)?,
        None => pages.write_data(Encoding::DELTA_BINARY_PACKED, 2 * numbers.len(), |count, out| {
            delta::encode(numbers.split_off(..count).expect("the levels count these values"), out);
        })?,
    }
    Ok(statistics.into())
}

fn write_fixed<const N: usize>(
    mut values: impl ExactSizeIterator<Item = [u8; N]> + Clone,
    pages: &mut Pages,
) -> io::Result<()> {
    match Dictionary::of(values.clone().map(|value| (value, 1)), max_entries) {
        Some(dictionary) => write_indexed(&dictionary, pages),
        None => pages.write_data(Encoding::PLAIN, N * values.len(), |count, out| {
            values.by_ref().take(count).for_each(|value| value.write(out));
        }),
    }
}

fn write_texts(texts: &Strings, nulls: u64, pages: &mut Pages) -> io::Result<Statistics> {
    let mut bounds = TextBounds::default();
    if let Some(dictionary) = Dictionary::of(texts.runs(), max_entries) {
        write_indexed(&dictionary, pages)?;
        dictionary.entries.iter().for_each(|text| bounds.see(text));
    } else {
        let mut runs = RunReader::new(texts.runs().inspect(|(text, _)| bounds.see(text)));
        let (mut encoder, size) = (PrefixEncoder::default(), texts.memory().used);
        pages.write_data(Encoding::DELTA_BYTE_ARRAY, size, |count, out| encoder.encode(runs.take(count), out))?;
    }
    Ok(bounds.statistics(nulls))
}

fn write_indexed(Dictionary { entries, indices }: &Dictionary<impl Plain>, pages: &mut Pages) -> io::Result<()> {
    pages.write_dictionary(entries.len(), |out| entries.iter().for_each(|entry| entry.write(out)))?;
    let width = width_of(entries.len() as u64 - 1).max(1);
    let mut runs = RunReader::new(indices.iter().map(|&(index, count)| (index, count as usize)));
    pages.write_data(Encoding::RLE_DICTIONARY, indices.len() * width as usize / 8, |count, out| {
        out.push(width as u8);
        hybrid::encode(runs.take(count), width, out);
    })
}

/// A value in the encoding `PLAIN`.
trait Plain {
    fn write(&self, out: &mut Vec<u8>);
}

impl<const N: usize> Plain for [u8; N] {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }
}

impl Plain for &[u8] {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u32).to_le_bytes().write(out);
        out.extend_from_slice(self);
    }
}
