//! From one manifest's text to its lines of includes and assets.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::pattern::is_glob;
use super::{MemberType, did_you_mean};
use crate::ImageOptions;

#[derive(Default)]
pub(super) struct Parsed {
    pub includes: Vec<Item>,
    pub assets: Vec<Item>,
}

#[derive(Default)]
pub(super) struct Item {
    pub line: usize,
    pub path: String,
    pub member_type: Option<MemberType>,
    pub options: Option<ImageOptions>,
    pub required: bool,
    pub allow_empty: bool,
}

/// A line and what is wrong on it.
pub(super) type Mistake = (usize, String);

const ASSET_KEYS: &[&str] = &["path", "type", "srgb", "mips", "required", "allow_empty"];
const INCLUDE_KEYS: &[&str] = &["path", "allow_empty"];

type Value<'a> = Spanned<DeValue<'a>>;

/// Where each line after the first begins.
struct Lines(Vec<usize>);

pub(super) fn parse(text: &str) -> Result<Parsed, Mistake> {
    let text = with_forward_slashes(text);
    let lines = Lines(text.match_indices('\n').map(|(at, _)| at + 1).collect());
    let table = DeTable::parse(&text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let hint = match text.get(span.start..).and_then(|rest| rest.chars().next()) {
            Some('“' | '”' | '‘' | '’' | '„') => "; type straight quotes, not curly ones",
            Some('\u{a0}') => "; there is a no-break space here",
            _ => "",
        };
        lines.mistake(span, format!("{}{hint}", error.message()))
    })?;
    if table.get_ref().is_empty() {
        return Err((1, "it has neither `assets` nor `include`".into()));
    }
    let mut parsed = Parsed::default();
    for (key, value) in table.get_ref() {
        let items = |keys| {
            let list = lines.expect(value, value.get_ref().as_array(), "a list in square brackets");
            list?.iter().map(|entry| lines.item(entry, keys)).collect::<Result<_, _>>()
        };
        match key.get_ref().as_ref() {
            "include" => parsed.includes = items(INCLUDE_KEYS)?,
            "assets" => parsed.assets = items(ASSET_KEYS)?,
            other => return Err(lines.unknown(key.span(), "key", other, &["assets", "include"])),
        }
    }
    Ok(parsed)
}

/// TOML would read the Windows path `"maps\tree.png"` as having a tab in it. Of its escapes, only
/// those for a Unicode character have a use in a path, so every other backslash is a slash.
fn with_forward_slashes(text: &str) -> String {
    let is_escape = |rest: &str| {
        let digits = match rest.as_bytes().first() {
            Some(b'u') => rest.get(1..5),
            Some(b'U') => rest.get(1..9),
            _ => None,
        };
        digits.is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
    };
    let text = text.replace(r"\\", "//");
    let mut pieces = text.split('\\');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, rest| text + if is_escape(rest) { "\\" } else { "/" } + rest)
}

impl Lines {
    fn item(&self, value: &Value, known: &[&str]) -> Result<Item, Mistake> {
        let Some(table) = value.get_ref().as_table() else { return self.path(value) };
        let (mut item, mut path) = (Item::default(), None);
        for (key, value) in table {
            let flag = || self.expect(value, value.get_ref().as_bool(), "true or false");
            let options = item.options.unwrap_or_default();
            match key.get_ref().as_ref() {
                other if !known.contains(&other) => {
                    return Err(self.unknown(key.span(), "key", other, known));
                }
                "path" => path = Some(self.path(value)?),
                "type" => item.member_type = Some(self.member_type(value)?),
                "srgb" => item.options = Some(options.srgb(flag()?)),
                "mips" => item.options = Some(options.mips(flag()?)),
                "required" => item.required = flag()?,
                _ => item.allow_empty = flag()?,
            }
        }
        let Item { line, path, .. } =
            path.ok_or_else(|| self.mistake(value.span(), "this entry has no `path`".into()))?;
        if item.allow_empty && !is_glob(&path) {
            return Err((line, format!("`allow_empty` is for globs, and {path} is none")));
        }
        Ok(Item { line, path, ..item })
    }

    fn path(&self, value: &Value) -> Result<Item, Mistake> {
        let path = self.expect(value, value.get_ref().as_str(), "a path in quotes")?;
        if path.contains(char::REPLACEMENT_CHARACTER) {
            let cause = format!("{path} is not UTF-8 text; save the file as UTF-8");
            return Err(self.mistake(value.span(), cause));
        }
        Ok(Item { line: self.of(value.span()), path: path.into(), ..Item::default() })
    }

    fn member_type(&self, value: &Value) -> Result<MemberType, Mistake> {
        let name = self.expect(value, value.get_ref().as_str(), "a type's name in quotes")?;
        let found = MemberType::NAMES.iter().find(|(known, _)| *known == name);
        let known = Vec::from_iter(MemberType::NAMES.iter().map(|(name, _)| *name));
        found.map(|found| found.1).ok_or_else(|| self.unknown(value.span(), "type", name, &known))
    }

    fn expect<T>(&self, value: &Value, found: Option<T>, wanted: &str) -> Result<T, Mistake> {
        let cause = || format!("expected {wanted}, found {}", value.get_ref().type_str());
        found.ok_or_else(|| self.mistake(value.span(), cause()))
    }

    fn unknown(&self, span: Range<usize>, what: &str, name: &str, known: &[&str]) -> Mistake {
        let (all, hint) = (known.join(", "), did_you_mean(name, known.iter().copied()));
        self.mistake(span, format!("unknown {what} `{name}` (known here: {all}){hint}"))
    }

    fn mistake(&self, span: Range<usize>, cause: String) -> Mistake {
        (self.of(span), cause)
    }

    fn of(&self, span: Range<usize>) -> usize {
        1 + self.0.partition_point(|start| *start <= span.start)
    }
}
