//! Which controls press which actions, and that as text.

use std::fmt;
use std::str::FromStr;

use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_writer::{ToTomlKey, ToTomlValue};

use super::{Button, Control, Key, Pad};

const ACTION_PREFIX: &str = "Action.";

/// Actions and their controls, as [`Input::bindings`](crate::Input::bindings) lists them.
///
/// `to_string` writes them as TOML, and `parse` reads that back. A control's name may be in any
/// letter case.
///
/// ```
/// use greenroom::{Bindings, Control, Key, Pad};
///
/// let bindings: Bindings = r#"jump = ["Space", "Pad.South"]"#.parse()?;
/// assert_eq!(bindings.controls("jump"), [Control::from(Key::Space), Pad::South.into()]);
/// # Ok::<(), greenroom::BindingsError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Bindings(Vec<(String, Vec<Control>)>);

/// Why text is no [`Bindings`]. The message names the line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct BindingsError {
    line: usize,
    cause: String,
}

/// Why text is no [`Control`]. The message suggests the nearest name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownControl(String);

impl Bindings {
    /// Each action with its controls, in the order that they were first bound.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[Control])> {
        self.0.iter().map(|(action, controls)| (action.as_str(), controls.as_slice()))
    }

    /// None for an unknown action.
    pub fn controls(&self, action: &str) -> &[Control] {
        self.iter().find(|(name, _)| *name == action).map_or(&[], |(_, controls)| controls)
    }

    pub(crate) fn bind(&mut self, action: &str, controls: impl IntoIterator<Item = Control>) {
        let bound = self.entry(action);
        for control in controls {
            if !bound.contains(&control) {
                bound.push(control);
            }
        }
    }

    pub(crate) fn rebind(&mut self, action: &str, controls: impl IntoIterator<Item = Control>) {
        self.entry(action).clear();
        self.bind(action, controls);
    }

    pub(crate) fn rebind_all(&mut self, newer: &Self) {
        let known: Vec<_> = self.iter().map(|(action, _)| action.to_owned()).collect();
        for (typed, controls) in newer.iter() {
            let alike = |action: &&String| action.to_lowercase() == typed.to_lowercase();
            let is_unnamed = |action: &&String| newer.iter().all(|(name, _)| name != *action);
            let exact = known.iter().find(|action| *action == typed);
            let action = exact.or_else(|| known.iter().filter(alike).find(is_unnamed));
            // It is kept, since the game may add it later. A game with no defaults knows none.
            if action.is_none() && !known.is_empty() {
                log::warn!("the bindings name `{typed}`, but the game's actions are {known:?}");
            }
            self.rebind(action.map_or(typed, String::as_str), controls.to_vec());
        }
    }

    pub(super) fn links(&self, action: &Control, control: &Control) -> bool {
        matches!(action, Control::Action(name) if self.controls(name).contains(control))
    }

    fn entry(&mut self, action: &str) -> &mut Vec<Control> {
        match self.0.iter().position(|(name, _)| name == action) {
            Some(index) => &mut self.0[index].1,
            None => &mut self.0.push_mut((action.into(), Vec::new())).1,
        }
    }
}

impl fmt::Display for Bindings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|(action, controls)| {
            let names: Vec<_> = controls.iter().map(Control::to_string).collect();
            writeln!(f, "{} = {}", action.to_toml_key(), names.to_toml_value())
        })
    }
}

impl FromStr for Bindings {
    type Err = BindingsError;

    fn from_str(text: &str) -> Result<Self, BindingsError> {
        let error = |offset: usize, cause: String| BindingsError {
            line: 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count(),
            cause,
        };
        let table = DeTable::parse(text).map_err(|mistake| {
            error(mistake.span().map_or(0, |span| span.start), mistake.message().into())
        })?;
        let mut entries: Vec<_> = table.get_ref().iter().collect();
        entries.sort_by_key(|(action, _)| action.span().start);

        let mut bindings = Self::default();
        for (action, value) in entries {
            let names = value.get_ref().as_array().map_or(std::slice::from_ref(value), |all| all);
            let control = |name: &Spanned<DeValue>| {
                let not_text = || format!("write `{action}` as a list, such as [\"Space\"]");
                let control = name.get_ref().as_str().ok_or_else(not_text).and_then(control_named);
                control.map_err(|cause| error(name.span().start, cause))
            };
            bindings
                .bind(action.get_ref(), names.iter().map(control).collect::<Result<Vec<_>, _>>()?);
        }
        Ok(bindings)
    }
}

/// Its name in [`Bindings`] as text: `Space`, `Mouse.Left`, `Pad.South` or `Action.jump`.
impl fmt::Display for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => write!(f, "{key:?}"),
            Self::Button(button) => write!(f, "Mouse.{button:?}"),
            Self::Pad(control) => write!(f, "Pad.{control:?}"),
            Self::Action(name) => write!(f, "{ACTION_PREFIX}{name}"),
        }
    }
}

/// Reads the name that it displays as, in any letter case.
impl FromStr for Control {
    type Err = UnknownControl;

    fn from_str(name: &str) -> Result<Self, UnknownControl> {
        control_named(name).map_err(UnknownControl)
    }
}

fn control_named(name: &str) -> Result<Control, String> {
    if let Some((prefix, action)) = name.split_at_checked(ACTION_PREFIX.len())
        && prefix.eq_ignore_ascii_case(ACTION_PREFIX)
    {
        return Ok(action.to_owned().into());
    }
    let keys = Key::ALL.iter().copied().map(Control::from);
    let buttons = [Button::Left, Button::Right, Button::Middle].map(Control::from);
    let all = keys.chain(buttons).chain(Pad::ALL.iter().copied().map(Control::from));
    let wanted = name.trim().to_lowercase();
    let scored = all.map(|control| {
        (strsim::osa_distance(&wanted, &control.to_string().to_lowercase()), control)
    });
    // A shared `Pad.` or `Mouse.` doesn't make two names alike.
    let most_typos = wanted.rsplit('.').next().map_or(0, |last| last.chars().count() / 3);
    match scored.min_by_key(|(typos, _)| *typos) {
        Some((0, control)) => Ok(control),
        Some((typos, control)) if typos <= most_typos => {
            Err(format!("no control is called \"{name}\"; did you mean \"{control}\"?"))
        }
        _ => Err(format!("no control is called \"{name}\"")),
    }
}
