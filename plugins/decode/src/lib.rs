//! Decodes a string, through any number of encodings.

mod encoding;
mod inflate;

use encoding::{Decoder, Encoding};
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Destination, Error, Kind, Output, Path, Processor, Result, Value, bail, json};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The string. Absent or null, the record passes unchanged; any other value fails it.
    field: Path,
    /// Any of `base64`, `hex`, `url`, `gzip` and `zlib`, applied in order. Base64 may have either alphabet, padding
    /// or none, and line breaks; `url` leaves `+` as it is. The result must be UTF-8, and fit in `limits.memory`.
    from: Vec<Encoding>,
    /// Where the text goes; when it differs, `field` stays. Default: `field`.
    #[schemars(extend("x-writes" = true))]
    into: Option<Path>,
}

struct Decode {
    field: Path,
    decoders: Vec<Decoder>,
    text: Buffer,
    destination: Destination,
}

impl Processor for Decode {
    type Options = Options;

    fn new(Options { field, from, into }: Options) -> Result<Self> {
        match from.first() {
            None => return Err(Error::option("from", "name at least one encoding")),
            Some(first @ (Encoding::Gzip | Encoding::Zlib)) => {
                return Err(Error::option(
                    "from",
                    format!("a string cannot hold {first} as it is; put `base64` or `hex` first"),
                ));
            }
            Some(_) => {}
        }
        let destination = Destination::new(&field, into.as_ref(), None, None)?;
        Ok(Self { field, decoders: from.into_iter().map(Decoder::new).collect(), text: Buffer::default(), destination })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let (field, found) = (&self.field, self.destination.find(record));
        let Some(text) = Kind::String.require(found.value, field)?.and_then(Value::text) else {
            out.emit(record);
            return Ok(());
        };
        // Half a surrogate pair then fails as bad UTF-8, and is not replaced unseen.
        let mut bytes = &*text.exact_bytes();
        for decoder in &mut self.decoders {
            let encoding = decoder.encoding();
            bytes = decoder.decode(bytes).or_else(|fault| bail!("`{field}` is not valid {encoding}; {fault}"))?;
        }
        self.text.clear();
        self.text.extend(bytes);
        let Some(decoded) = json::text_in(&self.text) else {
            bail!("`{field}` does not decode to UTF-8 text; {}", encoding::describe_binary(bytes));
        };
        self.destination.emit(&found, decoded, out)
    }
}

unspool_sdk::export!(Decode);
