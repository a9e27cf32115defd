//! A scene's arguments, copied out of Lua so that they can be compared.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};

use mlua::{Error, FromLua, IntoLua, Lua, Result, Table, Value};

const DEEPEST: usize = 64;
const MOST_BYTES: usize = 16_000_000;

/// The arguments of a Lua scene: `Target::from("Lake").with_args(Args::from_iter([("door", 2)]))`.
///
/// From Lua, plain tables are copied and compared by their contents. Anything else, such as a function or
/// a table that has a metatable or contains itself, stays the same object.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Args(Node);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Node {
    Boolean(bool),
    /// With whether it is a float: as in Lua, 2 equals 2.0.
    Whole(i64, Uncompared<bool>),
    /// Its bits.
    Fraction(u64),
    Text(Vec<u8>),
    Table(BTreeMap<Args, Args>),
    /// Compared by its address.
    Object(usize, Uncompared<Value>),
}

#[derive(Clone)]
struct Uncompared<T>(T);

#[derive(Default)]
struct Copier {
    /// The tables around the value in hand.
    open: Vec<Table>,
    /// One of those that has turned out to contain itself. Copying it is given up.
    cyclic: Option<Table>,
    bytes: usize,
}

impl Copier {
    fn copy(&mut self, value: Value) -> Result<Args> {
        self.bytes += size_of::<Args>() + value.as_string().map_or(0, |text| text.as_bytes().len());
        if self.bytes > MOST_BYTES || self.open.len() > DEEPEST {
            let limits = format!("{} MB or {DEEPEST} levels", MOST_BYTES / 1_000_000);
            return Err(Error::runtime(format!("a scene's arguments are more than {limits}")));
        }
        Ok(match value {
            Value::Boolean(flag) => flag.into(),
            Value::Integer(number) => number.into(),
            Value::Number(number) => number.into(),
            Value::String(text) => Args(Node::Text(text.as_bytes().to_vec())),
            Value::Table(table) if table.metatable().is_none() => self.copy_table(table)?,
            other => object(other),
        })
    }

    #[expect(clippy::mutable_key_type, reason = "the part that can change is not compared")]
    fn copy_table(&mut self, table: Table) -> Result<Args> {
        if self.open.contains(&table) {
            self.cyclic = Some(table.clone());
            return Ok(object(Value::Table(table)));
        }
        self.open.push(table.clone());
        let mut entries = BTreeMap::new();
        for pair in table.pairs::<Value, Value>() {
            let (key, value) = pair?;
            let key = if key.is_table() { object(key) } else { self.copy(key)? };
            entries.insert(key, self.copy(value)?);
            if self.cyclic.is_some() {
                break;
            }
        }
        self.open.pop();
        let cyclic = self.cyclic.take_if(|cyclic| *cyclic == table);
        Ok(cyclic.map_or(Args(Node::Table(entries)), |table| object(Value::Table(table))))
    }
}

fn object(value: Value) -> Args {
    Args(Node::Object(value.to_pointer().addr(), Uncompared(value)))
}

impl FromLua for Args {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        Copier::default().copy(value)
    }
}

impl IntoLua for &Args {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        Ok(match &self.0 {
            Node::Boolean(flag) => Value::Boolean(*flag),
            Node::Whole(number, Uncompared(false)) => Value::Integer(*number),
            Node::Whole(number, Uncompared(true)) => Value::Number(*number as f64),
            Node::Fraction(bits) => Value::Number(f64::from_bits(*bits)),
            Node::Text(text) => Value::String(lua.create_string(text)?),
            Node::Table(entries) => Value::Table(lua.create_table_from(entries)?),
            Node::Object(_, Uncompared(value)) => value.clone(),
        })
    }
}

impl From<bool> for Args {
    fn from(flag: bool) -> Self {
        Self(Node::Boolean(flag))
    }
}

impl From<i64> for Args {
    fn from(number: i64) -> Self {
        Self(Node::Whole(number, Uncompared(false)))
    }
}

impl From<f64> for Args {
    fn from(number: f64) -> Self {
        match number as i64 as f64 == number {
            true => Self(Node::Whole(number as i64, Uncompared(true))),
            false => Self(Node::Fraction(number.to_bits())),
        }
    }
}

impl From<&str> for Args {
    fn from(text: &str) -> Self {
        Self(Node::Text(text.into()))
    }
}

/// A table.
impl<K: Into<Args>, V: Into<Args>> FromIterator<(K, V)> for Args {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Self(Node::Table(
            entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
        ))
    }
}

impl fmt::Debug for Args {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Node::Boolean(flag) => flag.fmt(f),
            Node::Whole(number, _) => number.fmt(f),
            Node::Fraction(bits) => f64::from_bits(*bits).fmt(f),
            Node::Text(text) => String::from_utf8_lossy(text).fmt(f),
            Node::Table(entries) => entries.fmt(f),
            Node::Object(_, Uncompared(value)) => f.write_str(value.type_name()),
        }
    }
}

impl<T> PartialEq for Uncompared<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Uncompared<T> {}

impl<T> PartialOrd for Uncompared<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Uncompared<T> {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl<T> Hash for Uncompared<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
