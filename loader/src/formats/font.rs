use std::sync::Arc;

use ttf_parser::{Face, FaceParsingError, name_id};

use crate::{BoxError, Bytes, Cost, FileInfo, FileKind, Load, LoadContext, Services, Swap};

/// A TrueType or OpenType font, checked and ready for a text renderer. Of a collection, the first.
///
/// Its placeholder has no bytes, which tells a renderer to use its default font.
#[derive(Debug)]
pub struct Font(Swap<Parsed>);

#[derive(Debug, Default)]
struct Parsed {
    bytes: Arc<Bytes>,
    family: String,
    glyphs: u16,
}

impl Font {
    /// The file. The `Arc` stays the same for as long as the font does, so it can key a cache.
    pub fn bytes(&self) -> Arc<Bytes> {
        self.0.get().bytes.clone()
    }

    /// The family's name, or an empty string.
    pub fn family(&self) -> String {
        self.0.get().family.clone()
    }

    /// How many glyphs it has.
    pub fn glyphs(&self) -> usize {
        self.0.get().glyphs.into()
    }
}

impl Load for Font {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let bytes = cx.read().await?;
        cx.compute_built_in(|_| parse(bytes)).await.map(|parsed| Self(Swap::new(parsed)))
    }

    fn cost(_: &FileInfo, _: &()) -> Cost {
        Cost::default().with_dependencies(0)
    }

    fn size(&self) -> u64 {
        self.bytes().len() as u64
    }

    fn placeholder(_: &Services) -> Option<Self> {
        Some(Self(Swap::new(Parsed::default())))
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.exchange(&mut newer.0);
        true
    }

    fn share(&self) -> Option<Self> {
        Some(Self(self.0.clone()))
    }
}

fn parse(bytes: Bytes) -> Result<Parsed, BoxError> {
    FileKind::Font.rule_out_others(&bytes)?;
    let face = Face::parse(&bytes, 0).map_err(|error| match error {
        FaceParsingError::UnknownMagic => FileKind::Font.unknown_format(),
        error => format!("damaged font: {error}").into(),
    })?;
    // The parser passes over a table that lies beyond the end.
    let mut tables = face.raw_face().table_records.into_iter();
    if tables.any(|table| table.offset as usize + table.length as usize > bytes.len()) {
        return Err(super::TRUNCATED.into());
    }
    let mut families = face.names().into_iter().filter(|name| name.name_id == name_id::FAMILY);
    let family = families.find_map(|name| name.to_string()).unwrap_or_default();
    let glyphs = face.number_of_glyphs();
    Ok(Parsed { bytes: Arc::new(bytes), family, glyphs })
}
