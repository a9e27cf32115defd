//! Suggestions for misspelt names.

/// The one of `known` that `typed` is probably meant to be.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| name.to_lowercase().replace('_', "");
    let typed = plain(typed);
    let most_typos = (typed.chars().count() / 3).min(3);
    // The lengths are compared first, since a script can type a name of any length.
    let alike = known.into_iter().filter(|name| name.len().abs_diff(typed.len()) <= 8);
    let (typos, name) =
        alike.map(|name| (strsim::osa_distance(&typed, &plain(name)), name)).min()?;
    (typos <= most_typos).then_some(name)
}

/// The end of a message, or nothing where none of `known` is close.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, known).map_or(String::new(), |name| format!("; did you mean `{name}`?"))
}

/// The error for a name that has to be one of a few.
pub fn unknown(what: &str, typed: &str, known: &[&str]) -> mlua::Error {
    let (all, hint) = (known.join(", "), did_you_mean(typed, known.iter().copied()));
    mlua::Error::runtime(format!("unknown {what} `{typed}` (known here: {all}){hint}"))
}

/// The value that goes with a name.
pub fn choose<T: Copy>(what: &str, typed: &str, choices: &[(&str, T)]) -> mlua::Result<T> {
    let found = choices.iter().find(|(name, _)| *name == typed).map(|(_, value)| *value);
    found.ok_or_else(|| unknown(what, typed, &Vec::from_iter(choices.iter().map(|it| it.0))))
}
