//! From mlua's errors to ones that begin with a script's file and line.

use std::fmt;

use mlua::Error;

use super::sandbox::PRELUDE_NAME;

const TRACEBACK: &str = "stack traceback:";
/// A script can raise a message of any length.
const LONGEST_MESSAGE: usize = 2000;

/// A script's error. It displays as its message, and then its traceback.
#[derive(Clone, PartialEq, Eq)]
pub struct ScriptError {
    message: String,
    frames: Vec<String>,
}

impl ScriptError {
    /// The script in which it happened.
    pub fn file(&self) -> &str {
        let end = self.message.find(".lua:").map_or(0, |at| at + ".lua".len());
        &self.message[..end]
    }

    /// What went wrong, after the file and line, as in `scenes/cave.lua:12: the cause`.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// `fallback` gives the place where Lua knows none, as when it is out of memory.
    pub(super) fn new(error: &Error, fallback: impl FnOnce() -> String) -> Self {
        let (cause, traceback) = describe(error);
        let frames = traceback.lines().map(str::trim);
        let frames = Vec::from_iter(frames.filter(|frame| is_shown(frame)).map(String::from));
        let message = match place_in(&cause) {
            Some(_) => cause,
            None => {
                let place = frames.iter().find_map(|frame| place_in(frame)).map(String::from);
                format!("{}: {cause}", place.unwrap_or_else(fallback))
            }
        };
        Self { message: message[..message.floor_char_boundary(LONGEST_MESSAGE)].into(), frames }
    }

    pub(super) fn frames(&self) -> &[String] {
        &self.frames
    }
}

/// The innermost cause, and the innermost traceback.
pub(super) fn describe(error: &Error) -> (String, String) {
    match error {
        Error::CallbackError { cause, traceback } => {
            let (cause, inner) = describe(cause);
            (cause, if inner.is_empty() { traceback.clone() } else { inner })
        }
        Error::RuntimeError(text) | Error::SyntaxError { message: text, .. } => {
            let (cause, traceback) = text.rsplit_once(TRACEBACK).unwrap_or((text, ""));
            // The prelude's lines mean nothing to a script's author.
            let own = cause.strip_prefix(PRELUDE_NAME).and_then(|rest| rest.split_once(": "));
            (own.map_or(cause, |(_, cause)| cause).trim_end().into(), traceback.into())
        }
        Error::BadArgument { to, pos, cause, .. } => {
            let to = to.as_ref().map_or(String::new(), |name| format!(" to `{name}`"));
            // A method's first argument is its object.
            let position = pos - usize::from(!to.is_empty());
            match position {
                0 => (format!("bad call{to}; write a colon before a method's name"), String::new()),
                _ => {
                    (format!("bad argument #{position}{to}: {}", describe(cause).0), String::new())
                }
            }
        }
        Error::FromLuaConversionError { from, to, message: Some(message) }
            if *from == lua_name(to) =>
        {
            (format!("this {from} is {message}"), String::new())
        }
        Error::FromLuaConversionError { from, to, message } => {
            let detail = message.as_ref().filter(|text| !text.starts_with("expected"));
            let detail = detail.map_or(String::new(), |text| format!(" ({text})"));
            (format!("expected {}, got {from}{detail}", lua_name(to)), String::new())
        }
        Error::MemoryError(_) => {
            ("the scripts have reached their memory limit".into(), String::new())
        }
        other => (other.to_string(), String::new()),
    }
}

/// mlua names only methods in the error for a bad argument.
pub(super) fn naming_function(error: Error, name: &str) -> Error {
    if let Error::CallbackError { cause, .. } = &error
        && let Error::BadArgument { pos, cause, to: None, .. } = &**cause
    {
        return Error::runtime(format!("bad argument #{pos} to `{name}`: {}", describe(cause).0));
    }
    error
}

fn lua_name(rust_type: &str) -> &str {
    match rust_type {
        "f32" | "f64" => "number",
        "u8" | "u32" | "i32" | "i64" => "integer",
        "String" => "string",
        "Vec<String>" => "a list of strings",
        other => other,
    }
}

/// The `file.lua:12` that `text` begins with.
fn place_in(text: &str) -> Option<&str> {
    let digits = text.lines().next()?.find(".lua:")? + ".lua:".len();
    let length = text[digits..].find(|letter: char| !letter.is_ascii_digit())?;
    (length > 0 && text[digits + length..].starts_with(':')).then(|| &text[..digits + length])
}

fn is_shown(frame: &str) -> bool {
    !(frame.is_empty()
        || frame == TRACEBACK
        || frame.starts_with(PRELUDE_NAME)
        || frame == "[C]: in ?")
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if !self.frames.is_empty() {
            write!(f, "\n{TRACEBACK}")?;
        }
        self.frames.iter().try_for_each(|frame| write!(f, "\n    {frame}"))
    }
}

// `unwrap` and `fn main() -> Result` print this form, so it is the readable one.
impl fmt::Debug for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ScriptError {}
